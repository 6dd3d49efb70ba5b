<?xml version="1.0" encoding="UTF-8"?>
<MethodSetup Method="DL::DL">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="lockstep.names" value="made up"/>
    <Info name="lockstep.Precision" value="FP32"/>
    <Info name="lockstep.NormMode" value="NumEvents"/>
    <Info name="lockstep.BatchNormStatistics" value="Global"/>
    <Info name="lockstep.WirePrecision" value="FP32"/>
    <Info name="lockstep.LocalSteps" value="1"/>
    <Info name="AnalysisType" value="Regression"/>
    <Info name="lockstep.format" value="1"/>
  </GeneralInfo>
  <Options>
    <Option name="InputLayout" modified="Yes">2|2|2</Option>
    <Option name="Layout" modified="Yes">BNORM|-1|0.0001,RESHAPE|4|1|2,RNN|2|2|4|0|1,BNORM|-1|0.0001,RESHAPE|FLAT,DENSE|1|LINEAR</Option>
    <Option name="VarTransform" modified="Yes">G(_V0_),U(_T0_),S(_V1_)</Option>
    <Option name="ErrorStrategy" modified="Yes">SUMOFSQUARES</Option>
    <Option name="WeightInitialization" modified="Yes">XAVIER</Option>
    <Option name="RandomSeed" modified="Yes">1</Option>
    <Option name="ValidationSize" modified="Yes">0.2</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="Yes">False</Option>
    <Option name="Architecture" modified="Yes">CPU</Option>
    <Option name="TrainingStrategy" modified="Yes">Optimizer=ADAM,LearningRate=1e-05,BatchSize=30,MaxEpochs=1,TestRepetitions=7,ConvergenceSteps=100,Regularization=None,DropConfig=0,ADAM_beta1=0.9,ADAM_beta2=0.999,ADAM_eps=1e-07</Option>
  </Options>
  <Variables NVar="8">
    <Variable VarIndex="0" Expression="x[0]" Label="x[0]" Title="x[0]" Unit="" Internal="x[0]" Type="F" Min="-1.4738879203796387" Max="1.8016349077224731"/>
    <Variable VarIndex="1" Expression="x[1]" Label="x[1]" Title="x[1]" Unit="" Internal="x[1]" Type="F" Min="-1.3373972177505493" Max="1.5907007455825806"/>
    <Variable VarIndex="2" Expression="x[2]" Label="x[2]" Title="x[2]" Unit="" Internal="x[2]" Type="F" Min="-2.3653039932250977" Max="1.8220113515853882"/>
    <Variable VarIndex="3" Expression="x[3]" Label="x[3]" Title="x[3]" Unit="" Internal="x[3]" Type="F" Min="-1.485375165939331" Max="3.0660367012023926"/>
    <Variable VarIndex="4" Expression="x[4]" Label="x[4]" Title="x[4]" Unit="" Internal="x[4]" Type="F" Min="-2.9360454082489014" Max="1.8164759874343872"/>
    <Variable VarIndex="5" Expression="x[5]" Label="x[5]" Title="x[5]" Unit="" Internal="x[5]" Type="F" Min="-2.20350980758667" Max="1.0801633596420288"/>
    <Variable VarIndex="6" Expression="x[6]" Label="x[6]" Title="x[6]" Unit="" Internal="x[6]" Type="F" Min="-3.106336832046509" Max="2.755807638168335"/>
    <Variable VarIndex="7" Expression="x[7]" Label="x[7]" Title="x[7]" Unit="" Internal="x[7]" Type="F" Min="-3.77227520942688" Max="2.002392530441284"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="1">
    <Class Name="Regression" Index="0"/>
  </Classes>
  <Targets NTrgt="1">
    <Target TargetIndex="0" Expression="y" Label="y" Title="y" Unit="" Internal="y" Type="F" Min="-1.7035446166992188" Max="2.0267791748046875"/>
  </Targets>
  <Transformations NTransformations="3">
    <Transform Name="Gauss" FlatOrGauss="Gauss">
      <Selection>
        <Input NInputs="1">
          <Input Type="Variable" Label="x[0]" Expression="x[0]"/>
        </Input>
        <Output NOutputs="1">
          <Output Type="Variable" Label="x[0]" Expression="x[0]"/>
        </Output>
      </Selection>
      <Variable VarIndex="0">
        <CumulativePDF_cls0>
          <PDF Name="Cumulative_Var0_cls0" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="1" KDE_type="0" KDE_iter="1" KDE_border="1" KDE_finefactor="0">
            <Histogram Name="Cumulative_Var0_cls0" NBins="6" XMin="-1.474051712900296" XMax="1.80179870024313" HasEquidistantBins="0">1.56250000e-02 3.12500000e-02 4.68750000e-01 8.12500000e-01 9.68750000e-01 9.84375000e-01</Histogram>
            <HistogramBinning NBins="6">-1.4740517129002959 -1.4737241278589817 -0.29146971375551911 0.4298725472186633 1.4024725348809466 1.8014711152018155 1.8017987002431299</HistogramBinning>
          </PDF>
        </CumulativePDF_cls0>
      </Variable>
    </Transform>
    <Transform Name="Gauss" FlatOrGauss="Flat">
      <Selection>
        <Input NInputs="1">
          <Input Type="Target" Label="y" Expression="y"/>
        </Input>
        <Output NOutputs="1">
          <Output Type="Target" Label="y" Expression="y"/>
        </Output>
      </Selection>
      <Variable VarIndex="0">
        <CumulativePDF_cls0>
          <PDF Name="Cumulative_Var0_cls0" MinNSmooth="0" MaxNSmooth="0" InterpolMethod="1" KDE_type="0" KDE_iter="1" KDE_border="1" KDE_finefactor="0">
            <Histogram Name="Cumulative_Var0_cls0" NBins="6" XMin="-1.7037311515422782" XMax="2.0269657096477465" HasEquidistantBins="0">1.61171872e-02 9.42031220e-02 4.69015628e-01 8.43828142e-01 9.68765616e-01 9.84382808e-01</Histogram>
            <HistogramBinning NBins="6">-1.7037311515422782 -1.7033580818561591 -0.24764016661981159 0.34815212211223567 1.6908299224545256 2.0265926399616276 2.0269657096477465</HistogramBinning>
          </PDF>
        </CumulativePDF_cls0>
      </Variable>
    </Transform>
    <Transform Name="Normalize" UseOffsetOrNot="UseOffset" LockstepStandardise="1">
      <Selection>
        <Input NInputs="1">
          <Input Type="Variable" Label="x[1]" Expression="x[1]"/>
        </Input>
        <Output NOutputs="1">
          <Output Type="Variable" Label="x[1]" Expression="x[1]"/>
        </Output>
      </Selection>
      <Class ClassIndex="0">
        <Ranges>
          <Range Index="0" Min="-0.7859289050102234" Max="0.9168154001235962"/>
        </Ranges>
      </Class>
    </Transform>
  </Transformations>
  <MVAPdfs/>
  <Weights NetDepth="9" InputDepth="2" InputHeight="2" InputWidth="2" BatchSize="1" BatchDepth="30" BatchHeight="2" BatchWidth="4" LossFunction="R" Initialization="X" Regularization="0" OutputFunction="I" WeightDecay="0">
    <ConvLayer Depth="2" FilterHeight="1" FilterWidth="1" StrideRows="1" StrideCols="1" PaddingHeight="0" PaddingWidth="0" ActivationFunction="0">
      <Weights Rows="2" Columns="2">9.99949992e-01 0 0 9.99949992e-01</Weights>
      <Biases Rows="2" Columns="1">0 0</Biases>
      <BatchNormLayer Momentum="-1" Epsilon="0.0001">
        <Training-mu Rows="1" Columns="2">0 0</Training-mu>
        <Training-variance Rows="1" Columns="2">1.00000000e+00 1.00000000e+00</Training-variance>
        <Gamma Rows="1" Columns="2">1.00000000e+00 1.00000000e+00</Gamma>
        <Beta Rows="1" Columns="2">0 0</Beta>
      </BatchNormLayer>
    </ConvLayer>
    <ReshapeLayer Depth="1" Height="1" Width="8" Flattening="1" LockstepInserted="1"/>
    <ReshapeLayer Depth="4" Height="1" Width="2" Flattening="0"/>
    <RNNLayer StateSize="2" InputSize="2" TimeSteps="4" RememberState="0" ReturnSequence="1">
      <InputWeights Rows="2" Columns="2">-1.58970341e-01 1.74002993e+00 -6.39711786e-03 -2.23308653e-01</InputWeights>
      <StateWeights Rows="2" Columns="2">9.59879875e-01 -6.09354913e-01 -2.47717127e-01 -1.38892457e-01</StateWeights>
      <Biases Rows="2" Columns="1">0 0</Biases>
    </RNNLayer>
    <ReshapeLayer Depth="1" Height="1" Width="8" Flattening="1" LockstepInserted="1"/>
    <BatchNormLayer Momentum="-1" Epsilon="0.0001">
      <Training-mu Rows="1" Columns="8">0 0 0 0 0 0 0 0</Training-mu>
      <Training-variance Rows="1" Columns="8">1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00</Training-variance>
      <Gamma Rows="1" Columns="8">1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00 1.00000000e+00</Gamma>
      <Beta Rows="1" Columns="8">0 0 0 0 0 0 0 0</Beta>
      <BatchNormLayer Momentum="-1" Epsilon="0.0001">
        <Training-mu Rows="1" Columns="2">0 0</Training-mu>
        <Training-variance Rows="1" Columns="2">1.00000000e+00 1.00000000e+00</Training-variance>
        <Gamma Rows="1" Columns="2">1.00000000e+00 1.00000000e+00</Gamma>
        <Beta Rows="1" Columns="2">0 0</Beta>
      </BatchNormLayer>
    </BatchNormLayer>
    <ReshapeLayer Depth="1" Height="1" Width="8" Flattening="0" LockstepInserted="1"/>
    <ReshapeLayer Depth="1" Height="1" Width="8" Flattening="1"/>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="8">-8.13170671e-01 1.95362851e-01 1.69894800e-01 -7.48678297e-02 -5.21129370e-01 1.13903856e+00 1.01950061e+00 -6.74287856e-01</Weights>
      <Biases Rows="1" Columns="1">0</Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
