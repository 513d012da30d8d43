/* --build, and the note about a build folder that is out of date. */
#include "cmake_support.h"

#include "base/memory.h"

CLI_SUITE(building);

static const char cmake_project[] =
    "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\n"
    "file(GLOB sources CONFIGURE_DEPENDS *.c)\nadd_executable(unit ${sources})\n"
    "add_custom_target(always ALL COMMAND true)\nadd_dependencies(unit always)\n"
    "add_test(NAME unit COMMAND unit)\n";

static const char *header = "my status.h";

static void write_sources(void)
{
    write_file("unit.c", xformat("#include \"%s\"\nint main(void) { return STATUS; }\n", header));
    write_file(header, "#define STATUS 0\n");
}

/* The file's time must be later than all in the build, however coarse the clock is. */
static void edit(const char *path, const char *text)
{
    prepare("touch mark");
    write_file(path, text);
    wait_until("touch '%s' && test '%s' -nt mark", path, path);
}

static void check_the_loop(void)
{
    assert_exit(shell("harness --build"), 0);
    struct run run = shell("harness build");
    assert_exit(run, 0);
    assert_lacks(run.out, "note:");
    edit(header, "#define STATUS 1\n");
    assert_contains(shell("harness build").out, "out of date");
    run = shell("harness --build --json - build/unit");
    assert_exit(run, 1);
    cr_expect_not_null(json_loads(run.out, 0, NULL), "%s", run.out);
    assert_lacks(shell("harness build").out, "out of date");
    edit(header, "#define STATUS (\n");
    run = shell("harness --build build");
    assert_exit(run, 2);
    assert_contains(run.err, "error");
    assert_contains(run.err, "cannot build ");
    assert_lacks(run.out, "passed");
}

static void check_cmake(const char *generator)
{
    require("command -v cmake && command -v ninja", "CMake and Ninja");
    write_sources();
    write_file("CMakeLists.txt", cmake_project);
    prepare("cmake -B build -G '%s'", generator);
    check_the_loop();
    write_sources();
    prepare("harness --build");
    edit("CMakeLists.txt", cmake_project);
    assert_contains(shell("harness").out, "out of date, since CMakeLists.txt has changed");
}

Test(building, cmake_with_makefiles)
{
    check_cmake("Unix Makefiles");
}

Test(building, cmake_with_ninja)
{
    check_cmake("Ninja");
}

Test(building, meson)
{
    require("command -v meson", "Meson");
    write_sources();
    write_file("meson.build",
               "project('p', 'c')\n"
               "test('unit', executable('unit', 'unit.c', build_by_default: false))\n");
    prepare("meson setup build");
    check_the_loop();
}

Test(building, automake)
{
    header = "status.h";
    write_sources();
    write_file("configure.ac", "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
                               "AC_CONFIG_HEADERS([config.h])\nAC_PROG_RANLIB\n"
                               "AC_CONFIG_FILES([Makefile lib/Makefile])\n"
                               "AC_OUTPUT\n");
    write_file("Makefile.am", "SUBDIRS = lib\ncheck_PROGRAMS = unit\nTESTS = unit\n"
                              "unit_SOURCES =\nunit_LDADD = lib/libunit.a\n");
    prepare("mkdir lib && mv unit.c lib");
    write_file("lib/Makefile.am", "noinst_LIBRARIES = libunit.a\nlibunit_a_SOURCES = unit.c\n"
                                  "AM_CPPFLAGS = -I$(top_srcdir)\n");
    prepare("autoreconf -i && mkdir build && cd build && ../configure");
    check_the_loop();
}

Test(building, a_node_keeps_the_properties_of_its_entry)
{
    provide_gtest("lifecycle");
    configure("add_test(NAME all COMMAND ${CMAKE_BINARY_DIR}/unit)\n"
              "add_test(NAME outside COMMAND true)\nadd_test(NAME other COMMAND false)\n"
              "set_tests_properties(all PROPERTIES LABELS mine)");
    cr_expect_str_eq(shell("harness list -m mine build/unit::Staged").out,
                     "build/unit::Staged.First\nbuild/unit::Staged.Second\n");
    write_script("script", "exit 0");
    assert_contains(shell("harness build@outside::outside ./script").out, "2 passed, 0 failed");
}

Test(building, says_so_if_there_is_nothing_to_build)
{
    write_script("script", "exit 0");
    assert_contains(shell("harness --build ./script").out, "--build found no folder");
}
