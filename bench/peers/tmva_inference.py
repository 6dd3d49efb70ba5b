"""Prints the seconds that TMVA's Reader takes for one event of a weight file. The loop is C++."""

import sys
from xml.etree import ElementTree

import numpy as np
import ROOT

TIMER = """
#pragma cling optimize(3)
template <typename Work> double fastest(Work work) {
    double best = 1e9;
    for (int round = 0; round < 10; round++) {
        int calls = 0;
        std::clock_t began = std::clock();
        for (; std::clock() - began < CLOCKS_PER_SEC / 100; calls += 20)
            for (int i = 0; i < 20; i++)
                work();
        best = std::min(best, double(std::clock() - began) / CLOCKS_PER_SEC / calls);
    }
    return best;
}
double time_reader(TMVA::Reader &reader, bool several) {
    TString name = "net";
    auto method = dynamic_cast<TMVA::MethodBase *>(reader.FindMVA(name));
    return fastest([&] { several ? (void)reader.EvaluateMulticlass(method) : (void)reader.EvaluateMVA(method); });
}
"""


def main(path: str) -> None:
    ROOT.gInterpreter.Declare(TIMER)
    method = ElementTree.parse(path).getroot()
    variables = method.findall("Variables/*")
    event = np.random.default_rng(1).uniform(-2, 2, len(variables)).astype(np.float32)
    reader = ROOT.TMVA.Reader("Silent")
    for i, variable in enumerate(variables):
        reader.AddVariable(variable.get("Expression"), event[i:])
    reader.BookMVA("net", path)
    print(ROOT.time_reader(reader, len(method.findall("Classes/*")) > 2))


if __name__ == "__main__":
    main(sys.argv[1])
