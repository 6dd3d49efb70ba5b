"""Has TMVA train for three epochs; its table shows the events a second. Run it in an empty folder, with bench/ on
PYTHONPATH: python -m peers.tmva_cpu TABLE NAME THREADS
"""

import os
import sys
from pathlib import Path

import numpy as np
import ROOT
import workload


def main(table: str, name: str, threads: str) -> None:
    job = workload.load(Path(table))[name]
    if int(threads) > 1:
        ROOT.EnableImplicitMT(int(threads))
    rows, labels = job.data(job.epoch_events(2) + job.batch)
    loader, event = ROOT.TMVA.DataLoader("events"), np.empty_like(rows[0])
    loader.AddVariablesArray("v", len(event))
    classes = [f"class{k}" for k in range(job.classes)] if job.classes > 2 else ["Background", "Signal"]
    trees = [ROOT.TTree(title, title) for title in classes]
    for tree in trees:
        tree.Branch("v", event, f"v[{len(event)}]/F")
    for event[:], label in zip(rows, labels, strict=True):
        trees[label].Fill()
    for tree in trees:
        loader.AddTree(tree, tree.GetName(), 1, "", "Training")
        loader.AddTree(tree, tree.GetName(), 1, "", "Test")
    loader.PrepareTrainingAndTestTree("", "NormMode=None:!CalcCorrelations")
    analysis = "Multiclass" if job.classes > 2 else "Classification"
    factory = ROOT.TMVA.Factory("bench", f"AnalysisType={analysis}:Transformations=None:!Color:!DrawProgressBar")
    factory.BookMethod(loader, "DL", "DL", job.options(3, job.batch)).Train()
    # ROOT may crash while it frees the trees.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
