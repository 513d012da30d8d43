"""Other people's suites. None of the tests chosen here uses the network."""
import contents
from build_systems import Automake, CTest, Meson
from comparison import Announced, Suite
from frameworks import Boost, Catch2, Check, Cmocka, Doctest, GLib, GoogleTest, Pytest
from sources import DebianModule, DebianSource, InstalledTests, Source

# Every run starts from a new copy, which should be small.
TIDY = "find build -name '*.o' -delete"
# Some of NumPy's tests fail on rare random inputs, under any runner.
SEED = "-p", "_hypothesis_pytestplugin", "--hypothesis-seed=0"
# Otherwise each run would compile the modules and rewrite their assertions again.
COLLECT = "/usr/bin/python3 -m pytest -q -p no:cacheprovider --collect-only"


def cmake(options: str = "", targets: str = "all") -> str:
    return (f"cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=None {options}\n"
            f"ninja -C build -j$(nproc) {targets}\n{TIDY}")


def meson(options: str = "") -> str:
    return f"meson setup build --buildtype plain {options}\nninja -C build -j$(nproc)\n{TIDY}"


def python_suite(name: str, source: Source, pytest: Pytest, least_passed: int) -> Suite:
    # To run a sample, harness collects more tests than the native run keeps.
    return Suite(name, source, pytest, least_passed, exec_sample=12,
                 readers={".pytest_cache/v/cache/nodeids": contents.name_only})


def installed(name: str, least_passed: int, paths: str, *arguments: str) -> Suite:
    source = DebianModule(name, f"{COLLECT} {paths}")
    return python_suite(name, source, Pytest(paths.split(), arguments), least_passed)


def unpacked(name: str, least_passed: int, package: str, release: str = "") -> Suite:
    source = DebianSource(package, f"mv src/{name} .\n{COLLECT} tests", release)
    return python_suite(name, source, Pytest(["tests"]), least_passed)


def numpy_files(part: str, names: str) -> str:
    return " ".join(f"numpy/{part}/tests/test_{name}.py" for name in names.split())


CATCH2 = DebianSource("catch2", cmake("-DCATCH_ENABLE_WERROR=OFF"))
DOCTEST = DebianSource("doctest", cmake())
# Several tests write this file, and the last one wins.
DOCTEST_SCRATCH = {"*temp": contents.name_only}
GTEST_PROGRAMS = ["gtest_unittest", "googletest-death-test-test", "googletest-param-test-test",
                  "googletest-filepath-test", "gtest_skip_test"]
GTEST = DebianSource("googletest", cmake("-Dgtest_build_tests=ON", " ".join(GTEST_PROGRAMS)))

CMOCKA = DebianSource("cmocka", cmake("-DUNIT_TESTING=ON"))
MSGPACK_PROGRAMS = ["msgpack_basic", "cases", "limit", "object", "zone"]
MSGPACK = DebianSource("msgpack-cxx", cmake("-DMSGPACK_BUILD_TESTS=ON -DMSGPACK_CXX17=ON",
                                            " ".join(MSGPACK_PROGRAMS)), "trixie")
AUTOMAKE = "[ -x configure ] || autoreconf -i\n./configure CFLAGS=-O0\nmake -j$(nproc) check TESTS="
LIBPIPELINE = DebianSource("libpipeline", AUTOMAKE)
LIBPIPELINE_PROGRAMS = [f"tests/{name}"
                        for name in "argstr basic exec inspect pump read redirect".split()]
LIBAVTP = DebianSource("libavtp", meson("-Dtests=enabled"), "trixie")
GLIB_PROGRAMS = """
    array-test base64 binding bookmarkfile bytes closure collate convert dataset dir enums
    environment error fileutils gdatetime glistmodel guuid hash hmac hook keyfile list logging
    markup-escape memory-input-stream node option-context param pattern properties rcbox
    reference regex shell signals slist sort spawn-singlethread strfuncs string testing tree type
    unicode uri utf8-misc utf8-validate utils value""".split()

SUITES = [
    installed("numpy.lib", 3500, "numpy/polynomial numpy/matrixlib numpy/fft " + numpy_files(
        "lib", "io type_check nanfunctions arraypad function_base loadtxt"), "-m", "not slow",
        *SEED),
    installed("numpy.core", 4000, numpy_files(
        "core", "dtype casting_unittests simd strings numeric datetime"),
        "-k", "not MakeCanonical", *SEED),
    installed("numpy.ufunc", 500, numpy_files("core", "ufunc scalar_methods"), *SEED),
    installed("networkx", 1000, "networkx/readwrite networkx/classes"),
    installed("pyflakes", 600, "pyflakes"),
    installed("toolz", 200, "toolz", "--doctest-modules"),
    unpacked("click", 500, "python-click", "trixie"),
    unpacked("jinja2", 800, "jinja2"),

    Suite("libyuv", DebianSource("libyuv", cmake("-DTEST=ON", "libyuv_unittest")),
          GoogleTest(["build/libyuv_unittest"], ["--libyuv_width=32", "--libyuv_height=18",
                                                 "--gtest_filter=-*.TestFullYUV*"]), 3000),
    Suite("googletest", GTEST,
          GoogleTest([f"build/googletest/{name}" for name in GTEST_PROGRAMS]), 600),
    Suite("catch2", CATCH2, Catch2(["build/projects/SelfTest"], ["*"]), 200),
    Suite("doctest", DOCTEST, Doctest(["build/examples/all_features/all_features"]), 20,
          readers=DOCTEST_SCRATCH),
    Suite("msgpack", MSGPACK, Boost([f"build/test/{name}" for name in MSGPACK_PROGRAMS]), 100),
    Suite("glib", InstalledTests("glib"), GLib(GLIB_PROGRAMS), 1000),
    Suite("cmocka", CMOCKA, Cmocka(["build/tests/test_*"], [
        "test_cmockery", "test_group_setup_assert", "test_group_setup_fail"]), 30),
    Suite("libavtp", LIBAVTP, Cmocka(["build/test-*"]), 100),
    Suite("libsignal", DebianSource("libsignal-protocol-c", cmake("-DBUILD_TESTING=ON")),
          Check(["build/tests/test_*"]), 50),
    Suite("libpipeline", LIBPIPELINE, Check(LIBPIPELINE_PROGRAMS), 20),

    Suite("libpipeline.automake", LIBPIPELINE, Automake(), 5),
    Suite("jansson.automake", DebianSource("jansson", AUTOMAKE), Automake(), 1,
          readers={"test/logs/*/stderr": contents.name_only}),
    Suite("catch2.ctest", CATCH2, CTest(), 15),
    Suite("doctest.ctest", DOCTEST, CTest(), 20, readers=DOCTEST_SCRATCH),
    Suite("cmocka.ctest", CMOCKA, CTest(), 30,
          announced=[Announced(["fallback */test_cmockery"], "lists no cmocka tests")]),
    Suite("jansson", DebianSource("jansson", cmake("-DJANSSON_BUILD_DOCS=OFF")), CTest(), 100),
    Suite("libxkbcommon",
          DebianSource("libxkbcommon", meson("-Denable-{x11,wayland,docs,xkbregistry}=false")),
          Meson(), 15),
    Suite("libdrm", DebianSource("libdrm", meson("-D{nouveau,man-pages}=disabled")), Meson(), 5),
]
