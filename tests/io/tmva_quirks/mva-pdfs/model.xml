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
    <Info name="TrainingTime" value="6.73389435e-03"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="V" modified="Yes">False</Option>
    <Option name="VerbosityLevel" modified="No">Default</Option>
    <Option name="VarTransform" modified="No">None</Option>
    <Option name="H" modified="Yes">False</Option>
    <Option name="CreateMVAPdfs" modified="Yes">True</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="No">False</Option>
    <Option name="InputLayout" modified="No">0|0|0</Option>
    <Option name="BatchLayout" modified="No">0|0|0</Option>
    <Option name="Layout" modified="Yes">TANH|8,LINEAR</Option>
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
  <MVAPdfs>
    <PDF Name="DL_PDFSig" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="2" KDE_type="1" KDE_iter="1" KDE_border="1" KDE_finefactor="1.0000000000000000e+00">
      <Histogram Name="DL_tr_S_original" NBins="9" XMin="7.5657971203327179e-02" XMax="9.1114223003387451e-01" HasEquidistantBins="1">
        2.70431693e-01 4.50719488e-01 8.11295079e-01 1.03665482e+00 8.56367028e-01 1.39723041e+00 1.89302185e+00 1.89302185e+00 2.16345354e+00 
      </Histogram>
    </PDF>
    <PDF Name="DL_PDFBkg" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="2" KDE_type="1" KDE_iter="1" KDE_border="1" KDE_finefactor="1.0000000000000000e+00">
      <Histogram Name="DL_tr_B_original" NBins="9" XMin="7.5657971203327179e-02" XMax="9.1114223003387451e-01" HasEquidistantBins="1">
        2.96235384e+00 2.37885990e+00 9.42567130e-01 9.42567130e-01 8.07914683e-01 1.03233543e+00 8.52798832e-01 5.83493938e-01 2.69304894e-01 
      </Histogram>
    </PDF>
  </MVAPdfs>
  <Weights NetDepth="2" InputDepth="1" InputHeight="1" InputWidth="4" BatchSize="1" BatchDepth="1" BatchHeight="16" BatchWidth="4" LossFunction="C" Initialization="F" Regularization="0" OutputFunction="S" WeightDecay="0.0000000000000000e+00">
    <DenseLayer Width="8" ActivationFunction="3">
      <Weights Rows="8" Columns="4">
        -5.479086041e-01  5.576692894e-02  2.315834165e-01  5.657602847e-02  -8.151254654e-01  -4.535569251e-01  9.875923991e-01  -1.278916150e-01  3.284640908e-01  1.570298374e-01  1.383821573e-02  -7.216078639e-01  5.272122025e-01  -1.102208421e-01  5.485265702e-02  3.335828483e-01  -1.876633167e-01  1.694912165e-01  -1.047929645e+00  6.019697785e-01  -1.210268289e-01  -2.459696829e-01  -9.775841236e-02  -5.252050161e-01  8.274012208e-01  -1.553369761e-01  -2.571132481e-01  -2.641173601e-01  9.320635796e-01  -3.169892430e-01  -7.235097140e-02  -3.480084836e-01  
      </Weights>
      <Biases Rows="8" Columns="1">
        -2.787859412e-03  -4.281613044e-03  8.144597709e-02  -4.447066784e-02  1.045799255e-01  8.270991035e-03  4.229126498e-03  1.244197339e-01  
      </Biases>
    </DenseLayer>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="8">
        -1.776475459e-01  -8.572736979e-01  -2.222383916e-01  4.801476002e-01  3.923041523e-01  -1.081159338e-02  2.657352686e-01  1.182188168e-01  
      </Weights>
      <Biases Rows="1" Columns="1">
        -1.158394739e-01  
      </Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
