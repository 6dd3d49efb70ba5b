"""Seconds from start to exit of ROOT's Higgs tutorial net, trained for 20 epochs on the tutorial's 20,000 events.

    $(bench/setup.sh) bench/whole_job.py
"""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from rates import LOCKSTEP, PEERS, pinned

SAMPLE = PEERS / "root/tutorials/machine_learning/data/Higgs_data.root"
VARIABLES = "m_jj,m_jjj,m_lv,m_jlv,m_bb,m_wbb,m_wwbb"
# Convergence is off, so that both do the same work.
BOOKING = (
    "ErrorStrategy=CROSSENTROPY:VarTransform=G:WeightInitialization=XAVIER:InputLayout=1|1|7:BatchLayout=1|128|7:"
    "Layout=DENSE|64|TANH,DENSE|64|TANH,DENSE|64|TANH,DENSE|64|TANH,DENSE|1|LINEAR:RandomSeed=1:Architecture=CPU:"
    "TrainingStrategy=LearningRate=1e-3,BatchSize=128,TestRepetitions=1,MaxEpochs=20,Optimizer=ADAM"
)
# It books, trains and writes the weight file, without the tutorial's other methods, tests and plots.
MACRO = f"""void job() {{
    TFile input("{SAMPLE}");
    TMVA::DataLoader loader("events");
    for (auto name : *TString("{VARIABLES}").Tokenize(","))
        loader.AddVariable(name->GetName());
    loader.AddSignalTree(input.Get<TTree>("sig_tree"));
    loader.AddBackgroundTree(input.Get<TTree>("bkg_tree"));
    loader.PrepareTrainingAndTestTree("", "nTest_Signal=1:nTest_Background=1:NormMode=NumEvents:!CalcCorrelations");
    TMVA::Factory factory("job", "AnalysisType=Classification:Transformations=None:!DrawProgressBar");
    factory.BookMethod(&loader, "DL", "DL", "{BOOKING}");
    factory.TrainAllMethods();
}}"""
CONVERT = f"""import sys, h5py, numpy, ROOT
for tree in "sig", "bkg":
    columns = ROOT.RDataFrame(tree + "_tree", "{SAMPLE}").AsNumpy()
    with h5py.File(f"{{sys.argv[1]}}/{{tree}}.h5", "w") as file:
        file["x"] = numpy.stack([columns[name] for name in "{VARIABLES}".split(",")], axis=1)
"""


def quickest(command: Sequence[object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        pinned(command, 2)
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        in_root: list[object] = ["micromamba", "run", "-p", PEERS / "root"]
        pinned([*in_root, "python", "-c", CONVERT, folder], 1)
        Path(folder, "job.C").write_text(MACRO)
        tmva = quickest([*in_root, "root", "-l", "-b", "-q", f"{folder}/job.C"], 2) - quickest([*in_root, "true"], 2)
        classes = ["--class", f"signal={folder}/sig.h5", "--class", f"background={folder}/bkg.h5"]
        train = [LOCKSTEP, "train", *classes, "--out", "run", "--options", BOOKING]
        mpirun: list[object] = ["mpirun", "--allow-run-as-root", "-n", 2]
        print(f"| Job | Seconds | Against TMVA |\n| --- | ---: | ---: |\n| TMVA | {tmva:.2f} | |")
        for title, command in ("lockstep", train), ("lockstep under `mpirun -n 2`", [*mpirun, *train]):
            seconds = quickest(command, 5)
            print(f"| {title} | {seconds:.2f} | {tmva / seconds:.0f}x |")
        print(f"| Starting and ending 2 ranks alone | {quickest([*mpirun, LOCKSTEP, '--version'], 5):.2f} | |")


if __name__ == "__main__":
    main()
