# Writes a source file that defines hashweave::named_groups() from the files in host/groups/named.
function(hashweave_embed_groups output)
  set(entries "")
  foreach(name IN LISTS ARGN)
    set(path "${PROJECT_SOURCE_DIR}/host/groups/named/${name}.hex")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" numbers)
    string(APPEND entries "{\"${name}\", R\"(${numbers})\"sv},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "groups/named_groups.hpp"
using namespace std::string_view_literals;
std::span<const hashweave::NamedGroup> hashweave::named_groups() {
  static constexpr NamedGroup kGroups[] = {@entries@};
  return kGroups;
}
]])
endfunction()
