"""Spack's recipe for the checkout that holds this file."""

from pathlib import Path

from spack.package import conflicts, depends_on, find, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Lockstep(CMakePackage, CudaPackage):
    """Trains neural nets on any number of MPI ranks, with the same result."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")
    version("main", branch="main")

    variant("cudnn", default=True, when="+cuda", description="Use cuDNN for convolutions")
    variant("nccl", default=True, when="+cuda", description="Use NCCL between GPUs")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@4.4:", type="build")
    requires("%gcc@16:", "%clang@22:", policy="one_of", msg="lockstep is written in C23")
    depends_on("pkgconfig", type="build")
    depends_on("random123", type="build")
    depends_on("py-onnx", type="build")
    depends_on("protobuf-c", type=("build", "link"))
    depends_on("mpi", type=("build", "link", "run"))
    depends_on("hdf5@1.10.7: ~mpi")
    depends_on("openblas threads=openmp")
    depends_on("libxml2")
    depends_on("zlib-api")
    depends_on("libdeflate@1.15:")
    # It comes as a static library, and goes into a shared one.
    depends_on("liblzf cflags=-fPIC")
    depends_on("libcsv")
    depends_on("cjson")
    depends_on("cuda@12.3:", when="+cuda")
    depends_on("cudnn@9:", when="+cudnn")
    depends_on("nccl", when="+nccl")

    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs' architecture, such as cuda_arch=90")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("LOCKSTEP_TESTS", False),
            self.define("ONNX_PROTO", find(self.spec["py-onnx"].prefix, "onnx.proto")[0]),
            self.define_from_variant("LOCKSTEP_CUDA", "cuda"),
        ]
        if self.spec.satisfies("+cuda"):
            arguments += [
                self.define_from_variant("LOCKSTEP_CUDNN", "cudnn"),
                self.define_from_variant("LOCKSTEP_NCCL", "nccl"),
                self.define("CMAKE_CUDA_ARCHITECTURES", self.spec.variants["cuda_arch"].value),
            ]
        return arguments
