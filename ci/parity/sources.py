"""Where the files of a suite come from."""
import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from workspace import CI, PARTS, Trouble, output_of


@dataclass(frozen=True)
class Source(ABC):
    name: str
    # A shell script that runs in the copy.
    build: str = ""

    def folder_name(self) -> str:
        """Tells apart the builds of one package."""
        return f"{self.name}-{hashlib.sha256(self.build.encode()).hexdigest()[:6]}"

    @abstractmethod
    def version(self) -> str:
        """Changes when the files do."""

    @abstractmethod
    def copy_to(self, folder: Path) -> None:
        """Creates the folder."""


@dataclass(frozen=True)
class DebianSource(Source):
    """A source package, by default of the release that this machine has."""
    release: str = ""

    def version(self) -> str:
        return self.release

    def copy_to(self, folder: Path) -> None:
        output_of(CI / "debian-source", self.name, folder, self.release)


class InstalledTests(Source):
    """A folder of the programs that a Debian package such as libglib2.0-tests installs."""

    parent = "/usr/libexec/installed-tests"

    def path(self) -> Path:
        path = Path(self.parent, self.name.partition(".")[0])
        if not path.exists():
            raise Trouble(f"{path} is missing; run 'ci/install-packages full'")
        return path

    def version(self) -> str:
        return str(self.path().stat().st_mtime)

    def copy_to(self, folder: Path) -> None:
        output_of("cp", "-RLp", self.path(), folder)


class DebianModule(InstalledTests):
    """An installed Python package that ships its tests. The name is PACKAGE or PACKAGE.PART."""

    parent = "/usr/lib/python3/dist-packages"

    def copy_to(self, folder: Path) -> None:
        folder.mkdir()
        super().copy_to(folder)
        (folder / "pytest.ini").write_text("[pytest]\n")


class OwnProject(Source):
    """A folder of ci/parity/projects."""

    def version(self) -> str:
        digest = hashlib.sha256()
        for path in sorted((PARTS / "projects" / self.name).rglob("*")):
            digest.update(path.name.encode() + (path.read_bytes() if path.is_file() else b""))
        return digest.hexdigest()

    def copy_to(self, folder: Path) -> None:
        output_of("cp", "-R", "--no-preserve=mode", PARTS / "projects" / self.name, folder)
