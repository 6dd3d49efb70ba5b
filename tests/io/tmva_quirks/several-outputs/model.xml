<?xml version="1.0"?>
<MethodSetup Method="DL::DL">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="ROOT Release" value="6.38/04 [402948]"/>
    <Info name="Creator" value="lockstep"/>
    <Info name="Date" value="Thu Jan  1 00:00:00 1970"/>
    <Info name="Host" value="none"/>
    <Info name="Dir" value="."/>
    <Info name="Training events" value="480"/>
    <Info name="TrainingTime" value="9.18817520e-03"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="V" modified="Yes">False</Option>
    <Option name="VerbosityLevel" modified="No">Default</Option>
    <Option name="VarTransform" modified="No">None</Option>
    <Option name="H" modified="Yes">False</Option>
    <Option name="CreateMVAPdfs" modified="No">False</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="No">False</Option>
    <Option name="InputLayout" modified="No">0|0|0</Option>
    <Option name="BatchLayout" modified="No">0|0|0</Option>
    <Option name="Layout" modified="Yes">DENSE|6|TANH,DENSE|2|LINEAR</Option>
    <Option name="ErrorStrategy" modified="No">CROSSENTROPY</Option>
    <Option name="WeightInitialization" modified="Yes">XAVIERUNIFORM</Option>
    <Option name="RandomSeed" modified="Yes">5</Option>
    <Option name="ValidationSize" modified="No">20%</Option>
    <Option name="Architecture" modified="Yes">CPU</Option>
    <Option name="TrainingStrategy" modified="Yes">LearningRate=1e-2,BatchSize=16,MaxEpochs=6,TestRepetitions=1,ConvergenceSteps=10</Option>
  </Options>
  <Variables NVar="4">
    <Variable VarIndex="0" Expression="var1" Label="var1" Title="var1" Unit="" Internal="var1" Type="F" Min="-3.97965288e+00" Max="5.32994366e+00"/>
    <Variable VarIndex="1" Expression="var2" Label="var2" Title="var2" Unit="" Internal="var2" Type="F" Min="-5.16333437e+00" Max="6.39952850e+00"/>
    <Variable VarIndex="2" Expression="var3" Label="var3" Title="var3" Unit="" Internal="var3" Type="F" Min="-2.73408747e+00" Max="2.12607622e+00"/>
    <Variable VarIndex="3" Expression="var4" Label="var4" Title="var4" Unit="" Internal="var4" Type="F" Min="-5.61686611e+00" Max="6.08068752e+00"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="0"/>
  <MVAPdfs/>
  <Weights NetDepth="2" InputDepth="1" InputHeight="1" InputWidth="4" BatchSize="1" BatchDepth="1" BatchHeight="16" BatchWidth="4" LossFunction="C" Initialization="F" Regularization="0" OutputFunction="S" WeightDecay="0.0000000000000000e+00">
    <DenseLayer Width="6" ActivationFunction="3">
      <Weights Rows="6" Columns="4">
        -5.925313830e-01  4.052116871e-01  6.688662767e-01  -5.648934841e-01  -9.131915569e-01  7.278386950e-01  4.250290990e-02  1.770744920e-01  9.239569902e-01  2.636006474e-01  -4.385760427e-01  -1.044336632e-01  5.036391616e-01  -5.951766372e-01  -2.510875165e-01  1.809082478e-01  -8.887573145e-03  2.311085463e-01  -5.494147539e-01  7.027769685e-01  -5.476810336e-01  -4.112936854e-01  9.846687317e-01  1.808172819e-04  
      </Weights>
      <Biases Rows="6" Columns="1">
        1.241812762e-02  7.314659655e-02  -2.701506577e-02  -8.789306134e-02  7.252604514e-02  3.156714886e-02  
      </Biases>
    </DenseLayer>
    <DenseLayer Width="2" ActivationFunction="0">
      <Weights Rows="2" Columns="6">
        -5.145387650e-01  -2.874202728e-01  5.106480122e-01  -1.137471795e-01  4.964199960e-01  -5.384786725e-01  -2.345851362e-01  2.400965840e-01  -5.403094888e-01  -6.247817278e-01  -1.004806399e+00  6.808732152e-01  
      </Weights>
      <Biases Rows="2" Columns="1">
        -1.083064750e-01  8.711608499e-02  
      </Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
