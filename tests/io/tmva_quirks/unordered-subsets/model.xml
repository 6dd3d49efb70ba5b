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
    <Info name="TrainingTime" value="5.31291962e-03"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="V" modified="Yes">False</Option>
    <Option name="VerbosityLevel" modified="No">Default</Option>
    <Option name="VarTransform" modified="Yes">N(var3,var1),P(var4,var2,var1),I</Option>
    <Option name="H" modified="Yes">False</Option>
    <Option name="CreateMVAPdfs" modified="No">False</Option>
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
  <Transformations NTransformations="3">
    <Transform Name="Normalize" UseOffsetOrNot="UseOffset">
      <Selection>
        <Input NInputs="2">
          <Input Type="Variable" Label="var1" Expression="var1"/>
          <Input Type="Variable" Label="var3" Expression="var3"/>
        </Input>
        <Output NOutputs="2">
          <Output Type="Variable" Label="var1" Expression="var1"/>
          <Output Type="Variable" Label="var3" Expression="var3"/>
        </Output>
      </Selection>
      <Class ClassIndex="0">
        <Ranges>
          <Range Index="0" Min="-2.8631541728973389e+00" Max="5.3299436569213867e+00"/>
          <Range Index="1" Min="-2.7340874671936035e+00" Max="1.4266027212142944e+00"/>
        </Ranges>
      </Class>
      <Class ClassIndex="1">
        <Ranges>
          <Range Index="0" Min="-3.9796528816223145e+00" Max="3.4652302265167236e+00"/>
          <Range Index="1" Min="-1.7777342796325684e+00" Max="2.1260762214660645e+00"/>
        </Ranges>
      </Class>
      <Class ClassIndex="2">
        <Ranges>
          <Range Index="0" Min="-3.9796528816223145e+00" Max="5.3299436569213867e+00"/>
          <Range Index="1" Min="-2.7340874671936035e+00" Max="2.1260762214660645e+00"/>
        </Ranges>
      </Class>
    </Transform>
    <Transform Name="PCA">
      <Selection>
        <Input NInputs="3">
          <Input Type="Variable" Label="var1" Expression="var1"/>
          <Input Type="Variable" Label="var2" Expression="var2"/>
          <Input Type="Variable" Label="var4" Expression="var4"/>
        </Input>
        <Output NOutputs="3">
          <Output Type="Variable" Label="var1" Expression="var1"/>
          <Output Type="Variable" Label="var2" Expression="var2"/>
          <Output Type="Variable" Label="var4" Expression="var4"/>
        </Output>
      </Selection>
      <Statistics Class="Signal" ClassIndex="0" NRows="3">
        -2.37244489e-02 3.47256258e-01 4.68396805e-01 
      </Statistics>
      <Statistics Class="Background" ClassIndex="1" NRows="3">
        -2.50065261e-01 -2.86969480e-01 -5.51117031e-01 
      </Statistics>
      <Statistics Class="Combined" ClassIndex="2" NRows="3">
        -1.36894855e-01 3.01433893e-02 -4.13601133e-02 
      </Statistics>
      <Eigenvectors Class="Signal" ClassIndex="0" NRows="3" NCols="3">
        -2.55986146e-03 3.35772854e-03 -9.99991086e-01 6.23136562e-01 -7.82101660e-01 -4.22126596e-03 7.82108862e-01 6.23141813e-01 9.02515251e-05 
      </Eigenvectors>
      <Eigenvectors Class="Background" ClassIndex="1" NRows="3" NCols="3">
        5.53817119e-03 -6.01443624e-03 -9.99966577e-01 6.29513661e-01 -7.76946570e-01 8.15952274e-03 7.76969677e-01 6.29537809e-01 5.16693335e-04 
      </Eigenvectors>
      <Eigenvectors Class="Combined" ClassIndex="2" NRows="3" NCols="3">
        1.70136289e-02 2.94763140e-04 -9.99855214e-01 5.96076059e-01 -8.02866862e-01 9.90619561e-03 8.02747699e-01 5.96158296e-01 1.38353801e-02 
      </Eigenvectors>
    </Transform>
  </Transformations>
  <MVAPdfs/>
  <Weights NetDepth="2" InputDepth="1" InputHeight="1" InputWidth="4" BatchSize="1" BatchDepth="1" BatchHeight="16" BatchWidth="4" LossFunction="C" Initialization="F" Regularization="0" OutputFunction="S" WeightDecay="0.0000000000000000e+00">
    <DenseLayer Width="8" ActivationFunction="3">
      <Weights Rows="8" Columns="4">
        -2.223233730e-01  2.260251343e-02  3.972597122e-01  8.105531335e-01  -5.667681098e-01  -4.645649195e-01  1.218440652e+00  2.625290453e-01  5.748503804e-01  1.909403354e-01  1.053898707e-01  2.271883935e-01  3.834944367e-01  -1.270694137e-01  -1.505424082e-01  -4.636960924e-01  -5.635098815e-01  3.756072819e-01  -1.221367478e+00  -4.816880524e-01  6.959480699e-03  -1.292726994e-01  -7.666305304e-01  -1.753804445e+00  2.262073308e-01  -5.004138872e-02  -4.174216092e-01  -1.350584149e+00  4.586425722e-01  6.229994446e-02  -8.263508976e-02  -1.328903079e+00  
      </Weights>
      <Biases Rows="8" Columns="1">
        -4.651568830e-02  6.175471842e-02  -8.266632259e-02  1.576376706e-02  4.677626118e-02  7.733277231e-02  7.522798330e-02  3.012426794e-01  
      </Biases>
    </DenseLayer>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="8">
        -2.309436947e-01  -6.702071428e-01  -2.265744656e-01  4.641893804e-01  3.828580976e-01  7.941740155e-01  4.224566221e-01  1.590880752e-01  
      </Weights>
      <Biases Rows="1" Columns="1">
        -3.513477370e-02  
      </Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
