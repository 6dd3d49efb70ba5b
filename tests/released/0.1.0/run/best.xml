<?xml version="1.0" encoding="UTF-8"?>
<MethodSetup Method="DL::DL">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="lockstep.names" value="stored"/>
    <Info name="lockstep.Precision" value="FP32"/>
    <Info name="lockstep.NormMode" value="NumEvents"/>
    <Info name="lockstep.BatchNormStatistics" value="Global"/>
    <Info name="lockstep.WirePrecision" value="FP32"/>
    <Info name="lockstep.LocalSteps" value="1"/>
    <Info name="AnalysisType" value="Classification"/>
    <Info name="lockstep.format" value="1"/>
  </GeneralInfo>
  <Options>
    <Option name="InputLayout" modified="Yes">1|1|3</Option>
    <Option name="Layout" modified="Yes">DENSE|4|TANH,BNORM|-1|0.0001,DENSE|1|LINEAR</Option>
    <Option name="VarTransform" modified="Yes">N,D</Option>
    <Option name="ErrorStrategy" modified="Yes">CROSSENTROPY</Option>
    <Option name="WeightInitialization" modified="Yes">XAVIER</Option>
    <Option name="RandomSeed" modified="Yes">1</Option>
    <Option name="ValidationSize" modified="Yes">0.2</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="Yes">False</Option>
    <Option name="Architecture" modified="Yes">CPU</Option>
    <Option name="TrainingStrategy" modified="Yes">Optimizer=ADAM,LearningRate=0.01,BatchSize=16,MaxEpochs=6,TestRepetitions=1,ConvergenceSteps=100,Regularization=None,DropConfig=0+0+0.2,ADAM_beta1=0.9,ADAM_beta2=0.999,ADAM_eps=1e-07</Option>
  </Options>
  <Variables NVar="3">
    <Variable VarIndex="0" Expression="a" Label="a" Title="a" Unit="" Internal="a" Type="F" Min="-2.7111599445343018" Max="3.1000399589538574"/>
    <Variable VarIndex="1" Expression="b" Label="b" Title="b" Unit="" Internal="b" Type="F" Min="-1.889009952545166" Max="2.5478999614715576"/>
    <Variable VarIndex="2" Expression="c" Label="c" Title="c" Unit="" Internal="c" Type="F" Min="-2.4662299156188965" Max="1.8284300565719604"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="2">
    <Transform Name="Normalize" UseOffsetOrNot="UseOffset">
      <Selection>
        <Input NInputs="3">
          <Input Type="Variable" Label="a" Expression="a"/>
          <Input Type="Variable" Label="b" Expression="b"/>
          <Input Type="Variable" Label="c" Expression="c"/>
        </Input>
        <Output NOutputs="3">
          <Output Type="Variable" Label="a" Expression="a"/>
          <Output Type="Variable" Label="b" Expression="b"/>
          <Output Type="Variable" Label="c" Expression="c"/>
        </Output>
      </Selection>
      <Class ClassIndex="0">
        <Ranges>
          <Range Index="0" Min="-2.7111599445343018" Max="3.1000399589538574"/>
          <Range Index="1" Min="-1.889009952545166" Max="2.5478999614715576"/>
          <Range Index="2" Min="-2.4662299156188965" Max="1.8284300565719604"/>
        </Ranges>
      </Class>
    </Transform>
    <Transform Name="Decorrelation">
      <Selection>
        <Input NInputs="3">
          <Input Type="Variable" Label="a" Expression="a"/>
          <Input Type="Variable" Label="b" Expression="b"/>
          <Input Type="Variable" Label="c" Expression="c"/>
        </Input>
        <Output NOutputs="3">
          <Output Type="Variable" Label="a" Expression="a"/>
          <Output Type="Variable" Label="b" Expression="b"/>
          <Output Type="Variable" Label="c" Expression="c"/>
        </Output>
      </Selection>
      <Matrix Rows="3" Columns="3">3.0054787124795377 0.073397493232933556 -0.010849928723273627 0.073397493232933556 2.6982210069668482 0.10362457081171507 -0.010849928723273627 0.10362457081171507 2.3021411751853611</Matrix>
    </Transform>
  </Transformations>
  <MVAPdfs/>
  <Weights NetDepth="3" InputDepth="1" InputHeight="1" InputWidth="3" BatchSize="1" BatchDepth="1" BatchHeight="16" BatchWidth="3" LossFunction="C" Initialization="X" Regularization="0" OutputFunction="S" WeightDecay="0">
    <DenseLayer Width="4" ActivationFunction="3">
      <Weights Rows="4" Columns="3">1.49593151e+00 -1.19046760e+00 -1.39075971e+00 5.50203979e-01 1.34343326e+00 1.07881248e-01 -1.36012304e+00 1.01890397e+00 -1.19273178e-01 -3.49399656e-01 1.51595533e+00 3.60307425e-01</Weights>
      <Biases Rows="4" Columns="1">7.47158229e-02 2.70169508e-02 -2.48081312e-02 4.60799672e-02</Biases>
    </DenseLayer>
    <BatchNormLayer Momentum="-1" Epsilon="0.0001">
      <Training-mu Rows="1" Columns="4">1.05502754e-01 -3.21936905e-01 -8.10155347e-02 -2.90664047e-01</Training-mu>
      <Training-variance Rows="1" Columns="4">6.34745359e-01 4.61704165e-01 5.34332156e-01 4.57209438e-01</Training-variance>
      <Gamma Rows="1" Columns="4">9.07510638e-01 9.44784820e-01 1.09198141e+00 1.08678985e+00</Gamma>
      <Beta Rows="1" Columns="4">2.56407205e-02 -3.23592499e-02 1.10835033e-02 -4.68447153e-03</Beta>
    </BatchNormLayer>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="4">-4.65692952e-02 1.50092757e+00 -1.00105748e-01 -2.86385834e-01</Weights>
      <Biases Rows="1" Columns="1">-2.26824656e-02</Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
