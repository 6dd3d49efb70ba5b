<?xml version="1.0"?>
<MethodSetup Method="DL::DL">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="ROOT Release" value="6.38/04 [402948]"/>
    <Info name="Creator" value="lockstep"/>
    <Info name="Date" value="Thu Jan  1 00:00:00 1970"/>
    <Info name="Host" value="none"/>
    <Info name="Dir" value="."/>
    <Info name="Training events" value="240"/>
    <Info name="TrainingTime" value="1.01740360e-02"/>
    <Info name="AnalysisType" value="Regression"/>
  </GeneralInfo>
  <Options>
    <Option name="V" modified="Yes">False</Option>
    <Option name="VerbosityLevel" modified="No">Default</Option>
    <Option name="VarTransform" modified="Yes">N,U</Option>
    <Option name="H" modified="Yes">False</Option>
    <Option name="CreateMVAPdfs" modified="No">False</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="No">False</Option>
    <Option name="InputLayout" modified="No">0|0|0</Option>
    <Option name="BatchLayout" modified="No">0|0|0</Option>
    <Option name="Layout" modified="Yes">TANH|8,LINEAR</Option>
    <Option name="ErrorStrategy" modified="Yes">SUMOFSQUARES</Option>
    <Option name="WeightInitialization" modified="Yes">XAVIERUNIFORM</Option>
    <Option name="RandomSeed" modified="Yes">5</Option>
    <Option name="ValidationSize" modified="No">20%</Option>
    <Option name="Architecture" modified="Yes">CPU</Option>
    <Option name="TrainingStrategy" modified="Yes">LearningRate=1e-2,BatchSize=16,MaxEpochs=6,TestRepetitions=1,ConvergenceSteps=10</Option>
  </Options>
  <Variables NVar="3">
    <Variable VarIndex="0" Expression="var1" Label="var1" Title="var1" Unit="" Internal="var1" Type="F" Min="-5.32496262e+00" Max="3.10399675e+00"/>
    <Variable VarIndex="1" Expression="var2" Label="var2" Title="var2" Unit="" Internal="var2" Type="F" Min="-4.34939051e+00" Max="5.77819538e+00"/>
    <Variable VarIndex="2" Expression="var3" Label="var3" Title="var3" Unit="" Internal="var3" Type="F" Min="-2.04628921e+00" Max="2.84692430e+00"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="1">
    <Class Name="Regression" Index="0"/>
  </Classes>
  <Targets NTrgt="1">
    <Target TargetIndex="0" Expression="var1+var2*var3" Label="var1+var2*var3" Title="var1+var2*var3" Unit="" Internal="var1_P_var2_T_var3" Type="F" Min="-6.74849701e+00" Max="4.42242813e+00"/>
  </Targets>
  <Transformations NTransformations="2">
    <Transform Name="Normalize" UseOffsetOrNot="UseOffset">
      <Selection>
        <Input NInputs="4">
          <Input Type="Variable" Label="var1" Expression="var1"/>
          <Input Type="Variable" Label="var2" Expression="var2"/>
          <Input Type="Variable" Label="var3" Expression="var3"/>
          <Input Type="Target" Label="var1+var2*var3" Expression="var1+var2*var3"/>
        </Input>
        <Output NOutputs="4">
          <Output Type="Variable" Label="var1" Expression="var1"/>
          <Output Type="Variable" Label="var2" Expression="var2"/>
          <Output Type="Variable" Label="var3" Expression="var3"/>
          <Output Type="Target" Label="var1+var2*var3" Expression="var1+var2*var3"/>
        </Output>
      </Selection>
      <Class ClassIndex="0">
        <Ranges>
          <Range Index="0" Min="-5.3249626159667969e+00" Max="3.1039967536926270e+00"/>
          <Range Index="1" Min="-4.3493905067443848e+00" Max="5.7781953811645508e+00"/>
          <Range Index="2" Min="-2.0462892055511475e+00" Max="2.8469243049621582e+00"/>
          <Range Index="3" Min="-6.7484970092773438e+00" Max="4.4224281311035156e+00"/>
        </Ranges>
      </Class>
    </Transform>
    <Transform Name="Gauss" FlatOrGauss="Flat">
      <Selection>
        <Input NInputs="4">
          <Input Type="Variable" Label="var1" Expression="var1"/>
          <Input Type="Variable" Label="var2" Expression="var2"/>
          <Input Type="Variable" Label="var3" Expression="var3"/>
          <Input Type="Target" Label="var1+var2*var3" Expression="var1+var2*var3"/>
        </Input>
        <Output NOutputs="4">
          <Output Type="Variable" Label="var1" Expression="var1"/>
          <Output Type="Variable" Label="var2" Expression="var2"/>
          <Output Type="Variable" Label="var3" Expression="var3"/>
          <Output Type="Target" Label="var1+var2*var3" Expression="var1+var2*var3"/>
        </Output>
      </Selection>
      <Variable VarIndex="0">
        <CumulativePDF_cls0>
          <PDF Name="GaussTransform var0 cls0" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="1" KDE_type="0" KDE_iter="1" KDE_border="1" KDE_finefactor="0.0000000000000000e+00">
            <Histogram Name="Cumulative_Var0_cls0_original" NBins="25" XMin="-1.0001000165939331e+00" XMax="1.0000000000000000e+00" HasEquidistantBins="0">
              2.94416249e-02 6.59898445e-02 1.06345177e-01 1.47208124e-01 1.87817261e-01 2.28426397e-01 2.69035518e-01 3.09644669e-01 3.50253820e-01 3.90862942e-01 4.31472093e-01 4.72081214e-01 5.12690365e-01 5.53299487e-01 5.93908608e-01 6.34517789e-01 6.75126910e-01 7.15736032e-01 7.56345153e-01 7.96954334e-01 8.37563455e-01 8.78172576e-01 9.18781698e-01 9.59390879e-01 1.00000000e+00 
            </Histogram>
            <HistogramBinning NBins="25">
              -1.00010002e+00 -1.00000000e+00 -4.15520608e-01 -3.04608881e-01 -2.51677752e-01 -1.94827914e-01 -1.54033482e-01 -1.22106135e-01 -9.81024504e-02 -7.38529563e-02 -1.33731365e-02 3.44032049e-02 6.94545507e-02 9.62910652e-02 1.24783039e-01 1.45989180e-01 1.65213585e-01 2.08742857e-01 2.46096730e-01 2.72633433e-01 3.01772356e-01 3.34502697e-01 3.70180607e-01 4.61848140e-01 5.94582915e-01 1.00000000e+00 
            </HistogramBinning>
          </PDF>
        </CumulativePDF_cls0>
      </Variable>
      <Variable VarIndex="1">
        <CumulativePDF_cls0>
          <PDF Name="GaussTransform var1 cls0" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="1" KDE_type="0" KDE_iter="1" KDE_border="1" KDE_finefactor="0.0000000000000000e+00">
            <Histogram Name="Cumulative_Var1_cls0_original" NBins="25" XMin="-1.0001000165939331e+00" XMax="1.0000000000000000e+00" HasEquidistantBins="0">
              2.94416249e-02 6.59898445e-02 1.06345177e-01 1.47208124e-01 1.87817261e-01 2.28426397e-01 2.69035518e-01 3.09644669e-01 3.50253820e-01 3.90862942e-01 4.31472093e-01 4.72081214e-01 5.12690365e-01 5.53299487e-01 5.93908608e-01 6.34517789e-01 6.75126910e-01 7.15736032e-01 7.56345153e-01 7.96954334e-01 8.37563455e-01 8.78172576e-01 9.18781698e-01 9.59390879e-01 1.00000000e+00 
            </Histogram>
            <HistogramBinning NBins="25">
              -1.00010002e+00 -1.00000000e+00 -6.31289482e-01 -4.96548355e-01 -4.32814240e-01 -3.83400202e-01 -3.01958442e-01 -2.35552192e-01 -1.83832943e-01 -1.21091425e-01 -9.05587673e-02 -5.60488105e-02 -2.06497312e-02 2.74970531e-02 4.46000099e-02 8.13469887e-02 1.12312794e-01 1.34806156e-01 2.00977564e-01 2.54027009e-01 3.17135811e-01 3.72846365e-01 4.32552457e-01 5.22438169e-01 7.03220487e-01 1.00000000e+00 
            </HistogramBinning>
          </PDF>
        </CumulativePDF_cls0>
      </Variable>
      <Variable VarIndex="2">
        <CumulativePDF_cls0>
          <PDF Name="GaussTransform var2 cls0" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="1" KDE_type="0" KDE_iter="1" KDE_border="1" KDE_finefactor="0.0000000000000000e+00">
            <Histogram Name="Cumulative_Var2_cls0_original" NBins="25" XMin="-1.0001000165939331e+00" XMax="1.0000000000000000e+00" HasEquidistantBins="0">
              2.94416249e-02 6.59898445e-02 1.06345177e-01 1.47208124e-01 1.87817261e-01 2.28426397e-01 2.69035518e-01 3.09644669e-01 3.50253820e-01 3.90862942e-01 4.31472093e-01 4.72081214e-01 5.12690365e-01 5.53299487e-01 5.93908608e-01 6.34517789e-01 6.75126910e-01 7.15736032e-01 7.56345153e-01 7.96954334e-01 8.37563455e-01 8.78172576e-01 9.18781698e-01 9.59390879e-01 1.00000000e+00 
            </Histogram>
            <HistogramBinning NBins="25">
              -1.00010002e+00 -1.00000000e+00 -7.24127829e-01 -5.72831333e-01 -5.12009740e-01 -4.31810200e-01 -3.85817528e-01 -3.60166013e-01 -3.18358123e-01 -2.85713851e-01 -2.45925069e-01 -2.10502088e-01 -1.86311781e-01 -1.61085308e-01 -1.26593947e-01 -8.71520638e-02 -5.07775545e-02 -3.70504856e-02 2.97856331e-03 3.88406515e-02 7.95159340e-02 1.30669951e-01 1.76669002e-01 2.52635002e-01 3.87286782e-01 1.00000000e+00 
            </HistogramBinning>
          </PDF>
        </CumulativePDF_cls0>
      </Variable>
      <Variable VarIndex="3">
        <CumulativePDF_cls0>
          <PDF Name="GaussTransform var3 cls0" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="1" KDE_type="0" KDE_iter="1" KDE_border="1" KDE_finefactor="0.0000000000000000e+00">
            <Histogram Name="Cumulative_Var3_cls0_original" NBins="25" XMin="-1.0001000165939331e+00" XMax="1.0000000000000000e+00" HasEquidistantBins="0">
              2.94416249e-02 6.59898445e-02 1.06345177e-01 1.47208124e-01 1.87817261e-01 2.28426397e-01 2.69035518e-01 3.09644669e-01 3.50253820e-01 3.90862942e-01 4.31472093e-01 4.72081214e-01 5.12690365e-01 5.53299487e-01 5.93908608e-01 6.34517789e-01 6.75126910e-01 7.15736032e-01 7.56345153e-01 7.96954334e-01 8.37563455e-01 8.78172576e-01 9.18781698e-01 9.59390879e-01 1.00000000e+00 
            </Histogram>
            <HistogramBinning NBins="25">
              -1.00010002e+00 -1.00000000e+00 -5.72188199e-01 -3.75918388e-01 -2.56689966e-01 -1.95373654e-01 -1.42303586e-01 -1.15311801e-01 -6.64539337e-02 -3.50172520e-02 -8.02892447e-03 3.34155560e-02 6.26631975e-02 8.72839689e-02 1.10849142e-01 1.28395796e-01 1.54032588e-01 1.83092833e-01 2.16431618e-01 2.64308453e-01 3.11024308e-01 3.87066603e-01 4.60499763e-01 5.37692308e-01 6.84685588e-01 1.00000000e+00 
            </HistogramBinning>
          </PDF>
        </CumulativePDF_cls0>
      </Variable>
    </Transform>
  </Transformations>
  <MVAPdfs/>
  <Weights NetDepth="2" InputDepth="1" InputHeight="1" InputWidth="3" BatchSize="1" BatchDepth="1" BatchHeight="16" BatchWidth="3" LossFunction="R" Initialization="F" Regularization="0" OutputFunction="I" WeightDecay="0.0000000000000000e+00">
    <DenseLayer Width="8" ActivationFunction="3">
      <Weights Rows="8" Columns="3">
        -5.563184023e-01  1.589334756e-01  -4.237619936e-01  -8.598514199e-01  -5.963144302e-01  5.675944686e-01  3.655811250e-01  2.024002671e-01  -6.263657808e-01  6.095259786e-01  -3.019790351e-01  5.672571063e-01  -2.784695327e-01  3.554848433e-01  -4.739415944e-01  -3.843546212e-01  -1.708448529e-01  6.167127565e-02  4.722056389e-01  9.463388473e-02  2.188030183e-01  5.825785995e-01  8.563081175e-02  3.580013812e-01  
      </Weights>
      <Biases Rows="8" Columns="1">
        5.866108462e-02  -7.036748528e-02  -5.532717332e-02  -4.658116773e-02  4.244009033e-02  -4.772003740e-02  -2.308235131e-02  9.956661612e-03  
      </Biases>
    </DenseLayer>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="8">
        -2.408394217e-01  -4.134005606e-01  -4.809941649e-01  6.129519343e-01  2.873786688e-01  -6.371511221e-01  -1.816803366e-01  -2.957069576e-01  
      </Weights>
      <Biases Rows="1" Columns="1">
        4.787939787e-02  
      </Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
