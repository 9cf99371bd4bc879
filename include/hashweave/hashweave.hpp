#pragma once

#include "hashweave/coding.hpp"
#include "hashweave/error.hpp"
#include "hashweave/hash.hpp"
#include "hashweave/linalg.hpp"
