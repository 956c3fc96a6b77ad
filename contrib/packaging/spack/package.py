# Untried. Copy this and the release's tarball to packages/slurm_ci/ in a Spack repository of yours.
import os

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class SlurmCi(AutotoolsPackage):
    """Runs a project's tests on a Slurm cluster and reports them to GitHub."""

    url = "file://" + os.path.join(os.path.dirname(__file__), "slurm-ci-0.1.0.tar.gz")

    license("MIT")

    # A tarball cannot hold its own checksum: add it with 'spack checksum slurm-ci'.
    version("0.1.0")

    variant("libslurm", default=False, description="Watch jobs through the site's libslurm")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("curl@7.61:")
    depends_on("expat")
    depends_on("jansson@2.11:")
    depends_on("libarchive@3.3:")
    depends_on("libyaml")
    depends_on("openssl@1.1.1:")
    depends_on("zlib-api")
    depends_on("git", type="run")
    # It must be the cluster's own: 'spack external find --not-buildable slurm'.
    depends_on("slurm@21-08:", when="+libslurm")

    def configure_args(self):
        if self.spec.satisfies("+libslurm"):
            return ["--with-slurm={0}".format(self.spec["slurm"].prefix)]
        return ["--without-slurm"]
