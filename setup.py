import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    """Ships configs, tools and the model index in `mmcrmot/.mim`, as OpenMMLab packages do."""

    def run(self) -> None:
        super().run()
        shipped = Path(self.build_lib, "mmcrmot", ".mim")
        shutil.rmtree(shipped, ignore_errors=True)
        for folder in ("configs", "tools"):
            shutil.copytree(folder, shipped / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy("model-index.yml", shipped)


setup(cmdclass={"build_py": BuildWithConfigs})
