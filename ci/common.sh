# shellcheck shell=bash
# Shared by the scripts that build the project. Sourcing it enters the top of the source tree.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
top=$PWD

step() {
    printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
}

die() {
    echo "ci/${0##*/}: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    die "failed: $*"
}

# configure_in FOLDER OPTION...: always afresh, since packages may have been installed since.
configure_in() {
    local folder=$1
    shift
    [[ ! -e $top/config.status ]] ||
        die "the source tree holds a build of its own; run 'make distclean' there first"
    mkdir -p "$folder"
    # Automake cannot take a source path with a space, which a relative one avoids.
    (cd "$folder" && quietly "$(realpath --relative-to=. "$top")/configure" "$@")
}

make_in() {
    local folder=$1
    shift
    make -C "$folder" --no-print-directory -j"$(nproc)" "$@"
}

# Builds and installs what users get, without the project's own test programs.
install_product() {
    quietly make_in "$1" install noinst_PROGRAMS=
}
