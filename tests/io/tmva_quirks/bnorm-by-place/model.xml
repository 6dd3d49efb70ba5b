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
    <Info name="TrainingTime" value="1.99210644e-02"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="V" modified="Yes">False</Option>
    <Option name="VerbosityLevel" modified="No">Default</Option>
    <Option name="VarTransform" modified="No">None</Option>
    <Option name="H" modified="Yes">False</Option>
    <Option name="CreateMVAPdfs" modified="No">False</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="No">False</Option>
    <Option name="InputLayout" modified="Yes">2|3|4</Option>
    <Option name="BatchLayout" modified="No">0|0|0</Option>
    <Option name="Layout" modified="Yes">CONV|3|2|2|1|1|0|0|TANH,BNORM,MAXPOOL|1|2|1|1,BNORM,RESHAPE|FLAT,DENSE|1|LINEAR</Option>
    <Option name="ErrorStrategy" modified="No">CROSSENTROPY</Option>
    <Option name="WeightInitialization" modified="Yes">XAVIERUNIFORM</Option>
    <Option name="RandomSeed" modified="Yes">5</Option>
    <Option name="ValidationSize" modified="No">20%</Option>
    <Option name="Architecture" modified="Yes">CPU</Option>
    <Option name="TrainingStrategy" modified="Yes">LearningRate=1e-2,BatchSize=16,MaxEpochs=6,TestRepetitions=1,ConvergenceSteps=10</Option>
  </Options>
  <Variables NVar="24">
    <Variable VarIndex="0" Expression="var1" Label="var1" Title="var1" Unit="" Internal="var1" Type="F" Min="-5.16018105e+00" Max="4.71933365e+00"/>
    <Variable VarIndex="1" Expression="var2" Label="var2" Title="var2" Unit="" Internal="var2" Type="F" Min="-8.07387352e+00" Max="6.24812937e+00"/>
    <Variable VarIndex="2" Expression="var3" Label="var3" Title="var3" Unit="" Internal="var3" Type="F" Min="-2.03261709e+00" Max="2.23571610e+00"/>
    <Variable VarIndex="3" Expression="var4" Label="var4" Title="var4" Unit="" Internal="var4" Type="F" Min="-5.46405935e+00" Max="5.94126415e+00"/>
    <Variable VarIndex="4" Expression="var5" Label="var5" Title="var5" Unit="" Internal="var5" Type="F" Min="-3.81745648e+00" Max="2.86121917e+00"/>
    <Variable VarIndex="5" Expression="var6" Label="var6" Title="var6" Unit="" Internal="var6" Type="F" Min="-3.47345376e+00" Max="3.93983984e+00"/>
    <Variable VarIndex="6" Expression="var7" Label="var7" Title="var7" Unit="" Internal="var7" Type="F" Min="-6.57284737e+00" Max="6.60491705e+00"/>
    <Variable VarIndex="7" Expression="var8" Label="var8" Title="var8" Unit="" Internal="var8" Type="F" Min="-3.93850446e+00" Max="3.59836316e+00"/>
    <Variable VarIndex="8" Expression="var9" Label="var9" Title="var9" Unit="" Internal="var9" Type="F" Min="-3.17888355e+00" Max="3.52277303e+00"/>
    <Variable VarIndex="9" Expression="var10" Label="var10" Title="var10" Unit="" Internal="var10" Type="F" Min="-2.02938175e+00" Max="2.15614486e+00"/>
    <Variable VarIndex="10" Expression="var11" Label="var11" Title="var11" Unit="" Internal="var11" Type="F" Min="-6.01154089e+00" Max="4.86051750e+00"/>
    <Variable VarIndex="11" Expression="var12" Label="var12" Title="var12" Unit="" Internal="var12" Type="F" Min="-4.38372469e+00" Max="4.16451502e+00"/>
    <Variable VarIndex="12" Expression="var13" Label="var13" Title="var13" Unit="" Internal="var13" Type="F" Min="-3.15570927e+00" Max="2.87056732e+00"/>
    <Variable VarIndex="13" Expression="var14" Label="var14" Title="var14" Unit="" Internal="var14" Type="F" Min="-6.07345343e+00" Max="5.70139694e+00"/>
    <Variable VarIndex="14" Expression="var15" Label="var15" Title="var15" Unit="" Internal="var15" Type="F" Min="-2.86098289e+00" Max="2.32966018e+00"/>
    <Variable VarIndex="15" Expression="var16" Label="var16" Title="var16" Unit="" Internal="var16" Type="F" Min="-3.37529206e+00" Max="3.58030605e+00"/>
    <Variable VarIndex="16" Expression="var17" Label="var17" Title="var17" Unit="" Internal="var17" Type="F" Min="-2.25813246e+00" Max="2.32619691e+00"/>
    <Variable VarIndex="17" Expression="var18" Label="var18" Title="var18" Unit="" Internal="var18" Type="F" Min="-3.40827036e+00" Max="2.86800718e+00"/>
    <Variable VarIndex="18" Expression="var19" Label="var19" Title="var19" Unit="" Internal="var19" Type="F" Min="-2.25559187e+00" Max="3.19623518e+00"/>
    <Variable VarIndex="19" Expression="var20" Label="var20" Title="var20" Unit="" Internal="var20" Type="F" Min="-2.75571561e+00" Max="2.69751310e+00"/>
    <Variable VarIndex="20" Expression="var21" Label="var21" Title="var21" Unit="" Internal="var21" Type="F" Min="-4.92891264e+00" Max="6.01858759e+00"/>
    <Variable VarIndex="21" Expression="var22" Label="var22" Title="var22" Unit="" Internal="var22" Type="F" Min="-2.31591535e+00" Max="2.33716273e+00"/>
    <Variable VarIndex="22" Expression="var23" Label="var23" Title="var23" Unit="" Internal="var23" Type="F" Min="-3.42385006e+00" Max="3.28972888e+00"/>
    <Variable VarIndex="23" Expression="var24" Label="var24" Title="var24" Unit="" Internal="var24" Type="F" Min="-5.73212719e+00" Max="5.75149107e+00"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="0"/>
  <MVAPdfs/>
  <Weights NetDepth="6" InputDepth="2" InputHeight="3" InputWidth="4" BatchSize="1" BatchDepth="16" BatchHeight="2" BatchWidth="12" LossFunction="C" Initialization="F" Regularization="0" OutputFunction="S" WeightDecay="0.0000000000000000e+00">
    <ConvLayer Depth="3" FilterHeight="2" FilterWidth="2" StrideRows="1" StrideCols="1" PaddingHeight="0" PaddingWidth="0" ActivationFunction="3">
      <Weights Rows="3" Columns="8">
        1.435072869e-01  8.895422518e-02  2.170377225e-01  -9.647181630e-01  6.963700056e-01  4.339487478e-02  -4.111846164e-02  1.768651754e-01  -8.789963126e-01  -4.708510339e-01  2.801983356e-01  6.203558296e-02  -4.280407429e-01  -3.681246042e-01  6.282386370e-03  1.963444352e-01  6.741215587e-01  -2.068207115e-01  -2.417869121e-01  -2.962128222e-01  4.898335934e-01  2.892842293e-01  5.836139433e-03  4.395945668e-01  
      </Weights>
      <Biases Rows="3" Columns="1">
        -9.926442802e-02  -1.086170152e-01  -4.180753827e-01  
      </Biases>
    </ConvLayer>
    <BatchNormLayer Momentum="-1.0000000000000000e+00" Epsilon="9.9999997473787516e-05">
      <Training-mu Rows="1" Columns="3">
        -7.667662948e-02  -6.776246428e-02  -4.095326737e-02  
      </Training-mu>
      <Training-variance Rows="1" Columns="3">
        6.231213212e-01  6.045216322e-01  6.179108024e-01  
      </Training-variance>
      <Gamma Rows="1" Columns="3">
        1.094265103e+00  1.068198085e+00  8.742444515e-01  
      </Gamma>
      <Beta Rows="1" Columns="3">
        1.465067863e-01  5.213396251e-02  -2.827724516e-01  
      </Beta>
    </BatchNormLayer>
    <MaxPoolLayer FilterHeight="1" FilterWidth="2" StrideRows="1" StrideCols="1"/>
    <BatchNormLayer Momentum="-1.0000000000000000e+00" Epsilon="9.9999997473787516e-05">
      <Training-mu Rows="1" Columns="3">
        6.421304941e-01  5.477038622e-01  1.385655105e-01  
      </Training-mu>
      <Training-variance Rows="1" Columns="3">
        1.056272030e+00  1.045658946e+00  6.529362202e-01  
      </Training-variance>
      <Gamma Rows="1" Columns="3">
        1.561995029e+00  1.476318002e+00  1.426302791e+00  
      </Gamma>
      <Beta Rows="1" Columns="3">
        -2.578056790e-02  -6.791155785e-02  -9.499210119e-02  
      </Beta>
    </BatchNormLayer>
    <ReshapeLayer Depth="1" Height="1" Width="12" Flattening="1"/>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="12">
        -4.804998934e-01  -1.035176814e-01  -8.314142823e-01  -1.108737811e-01  1.015210629e+00  -4.173151404e-02  -9.638658911e-02  -3.135524392e-01  -7.577934265e-01  -5.130535960e-01  -6.555950642e-01  5.444512516e-02  
      </Weights>
      <Biases Rows="1" Columns="1">
        6.028905511e-02  
      </Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
