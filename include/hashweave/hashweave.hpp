#pragma once

#include "hashweave/arithmetic.hpp"
#include "hashweave/coding.hpp"
#include "hashweave/device_memory.hpp"
#include "hashweave/error.hpp"
#include "hashweave/files.hpp"
#include "hashweave/fixed_base.hpp"
#include "hashweave/hash.hpp"
#include "hashweave/linalg.hpp"
#include "hashweave/mp.hpp"
