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
    <Info name="TrainingTime" value="2.95848846e-02"/>
    <Info name="AnalysisType" value="Classification"/>
  </GeneralInfo>
  <Options>
    <Option name="V" modified="Yes">False</Option>
    <Option name="VerbosityLevel" modified="No">Default</Option>
    <Option name="VarTransform" modified="No">None</Option>
    <Option name="H" modified="Yes">False</Option>
    <Option name="CreateMVAPdfs" modified="No">False</Option>
    <Option name="IgnoreNegWeightsInTraining" modified="No">False</Option>
    <Option name="InputLayout" modified="Yes">4|3</Option>
    <Option name="BatchLayout" modified="No">0|0|0</Option>
    <Option name="Layout" modified="Yes">LSTM|4|3|4|1|1,GRU|3|4|4|1|1|1,RNN|3|3|4|1|0,RESHAPE|FLAT,DENSE|1|LINEAR</Option>
    <Option name="ErrorStrategy" modified="No">CROSSENTROPY</Option>
    <Option name="WeightInitialization" modified="Yes">XAVIERUNIFORM</Option>
    <Option name="RandomSeed" modified="Yes">5</Option>
    <Option name="ValidationSize" modified="No">20%</Option>
    <Option name="Architecture" modified="Yes">CPU</Option>
    <Option name="TrainingStrategy" modified="Yes">LearningRate=1e-2,BatchSize=16,MaxEpochs=6,TestRepetitions=1,ConvergenceSteps=10</Option>
  </Options>
  <Variables NVar="12">
    <Variable VarIndex="0" Expression="var1" Label="var1" Title="var1" Unit="" Internal="var1" Type="F" Min="-3.90384197e+00" Max="3.68259931e+00"/>
    <Variable VarIndex="1" Expression="var2" Label="var2" Title="var2" Unit="" Internal="var2" Type="F" Min="-6.09818411e+00" Max="6.27766609e+00"/>
    <Variable VarIndex="2" Expression="var3" Label="var3" Title="var3" Unit="" Internal="var3" Type="F" Min="-2.37880111e+00" Max="2.61431670e+00"/>
    <Variable VarIndex="3" Expression="var4" Label="var4" Title="var4" Unit="" Internal="var4" Type="F" Min="-6.17995596e+00" Max="6.92297745e+00"/>
    <Variable VarIndex="4" Expression="var5" Label="var5" Title="var5" Unit="" Internal="var5" Type="F" Min="-2.50402379e+00" Max="3.27779531e+00"/>
    <Variable VarIndex="5" Expression="var6" Label="var6" Title="var6" Unit="" Internal="var6" Type="F" Min="-3.43081522e+00" Max="3.60932708e+00"/>
    <Variable VarIndex="6" Expression="var7" Label="var7" Title="var7" Unit="" Internal="var7" Type="F" Min="-6.86130285e+00" Max="6.15247583e+00"/>
    <Variable VarIndex="7" Expression="var8" Label="var8" Title="var8" Unit="" Internal="var8" Type="F" Min="-3.32666230e+00" Max="3.24905062e+00"/>
    <Variable VarIndex="8" Expression="var9" Label="var9" Title="var9" Unit="" Internal="var9" Type="F" Min="-3.90711856e+00" Max="4.97402143e+00"/>
    <Variable VarIndex="9" Expression="var10" Label="var10" Title="var10" Unit="" Internal="var10" Type="F" Min="-1.40525949e+00" Max="1.52863193e+00"/>
    <Variable VarIndex="10" Expression="var11" Label="var11" Title="var11" Unit="" Internal="var11" Type="F" Min="-5.48552370e+00" Max="5.28737354e+00"/>
    <Variable VarIndex="11" Expression="var12" Label="var12" Title="var12" Unit="" Internal="var12" Type="F" Min="-4.12856817e+00" Max="4.80324221e+00"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="0"/>
  <MVAPdfs/>
  <Weights NetDepth="5" InputDepth="4" InputHeight="1" InputWidth="3" BatchSize="1" BatchDepth="16" BatchHeight="4" BatchWidth="3" LossFunction="C" Initialization="F" Regularization="0" OutputFunction="S" WeightDecay="0.0000000000000000e+00">
    <LSTMLayer StateSize="4" CellSize="4" InputSize="3" TimeSteps="4" RememberState="1" ReturnSequence="1">
      <InputWeights Rows="4" Columns="3">
        -3.303513229e-01  -6.885885596e-01  1.373046190e-01  -8.962852955e-01  3.349730074e-01  -2.014226019e-01  8.864952922e-01  9.096398354e-01  3.631163836e-01  4.258909225e-01  3.539691865e-01  -4.947728813e-01  
      </InputWeights>
      <InputStateWeights Rows="4" Columns="3">
        2.829234004e-01  -6.126922369e-01  -7.376880646e-01  1.342802346e-01  3.503991961e-01  3.840703964e-01  2.300276607e-02  -6.878864169e-01  3.477511406e-01  -2.645598911e-02  6.828127503e-01  5.284290910e-01  
      </InputStateWeights>
      <InputBiases Rows="4" Columns="1">
        4.230703115e-01  7.876222134e-01  -3.630381227e-01  6.416187882e-01  
      </InputBiases>
      <ForgetWeights Rows="4" Columns="3">
        -1.946517378e-01  7.540449500e-01  -6.478774361e-03  -3.355093300e-01  -7.817610502e-01  -1.049587011e+00  -6.726365685e-01  -3.262946010e-01  -2.479545474e-01  7.956665754e-01  -8.396961093e-01  1.977470368e-01  
      </ForgetWeights>
      <ForgetStateWeights Rows="4" Columns="3">
        3.877442479e-01  -2.014221251e-01  -3.293933868e-01  -4.787645638e-01  1.147029772e-01  -4.458886385e-01  2.253679931e-02  -7.549350858e-01  -7.009206414e-01  -1.170311347e-01  -6.913241148e-01  8.164147735e-01  
      </ForgetStateWeights>
      <ForgetBiases Rows="4" Columns="1">
        1.056366414e-02  -1.726717353e-01  1.220509689e-02  -1.062520444e-01  
      </ForgetBiases>
      <CandidateWeights Rows="4" Columns="4">
        -2.200653255e-01  -3.233252466e-01  6.029820442e-01  -9.820560813e-01  2.017926127e-01  1.267328382e+00  -1.275085926e+00  4.601971209e-01  -5.266646743e-01  5.323369503e-01  -4.740713537e-01  -5.736854672e-01  4.655442834e-01  -1.231301110e-02  5.283618569e-01  4.888473153e-01  
      </CandidateWeights>
      <CandidateStateWeights Rows="4" Columns="4">
        2.554398179e-01  -1.068435192e+00  -8.137750030e-01  5.899258256e-01  5.723498464e-01  -2.621323168e-01  4.633181095e-01  6.487649679e-01  2.740643620e-01  3.963245079e-02  -1.304789484e-01  8.923882246e-01  3.067332804e-01  -1.991433352e-01  5.823792815e-01  -7.871890068e-01  
      </CandidateStateWeights>
      <CandidateBiases Rows="4" Columns="1">
        -2.493196130e-01  -1.833485216e-01  1.169599826e-03  -1.044131070e-02  
      </CandidateBiases>
      <OuputWeights Rows="4" Columns="4">
        -2.614791989e-01  9.291440845e-01  -4.824571311e-01  7.867481709e-01  1.672824472e-01  -7.259250879e-01  -1.304777414e-01  -4.200977683e-01  6.005111337e-01  4.629932046e-01  -4.830700159e-02  3.621446434e-03  3.667822480e-01  -3.991650417e-02  -2.748826228e-04  -6.728520393e-01  
      </OuputWeights>
      <OutputStateWeights Rows="4" Columns="4">
        3.900734782e-01  6.413511634e-01  -1.221677661e+00  -4.334430695e-01  -7.360694408e-01  -5.146395564e-01  1.769555956e-01  5.146366358e-01  -1.885990240e-02  2.113281190e-02  -6.692824364e-01  -3.871051371e-01  1.422545761e-01  -2.968335450e-01  -3.892590106e-01  -8.563578129e-01  
      </OutputStateWeights>
      <OutputBiases Rows="4" Columns="1">
        4.625606537e-01  6.905887127e-01  -1.697830111e-01  2.901001275e-01  
      </OutputBiases>
    </LSTMLayer>
    <GRULayer StateSize="3" InputSize="4" TimeSteps="4" RememberState="1" ReturnSequence="1" ResetGateAfter="1">
      <ResetWeights Rows="3" Columns="4">
        8.827304244e-01  -3.735850155e-01  -3.009561002e-01  -2.547669411e-01  4.387861490e-01  1.058989018e-01  -3.250171244e-01  2.334357500e-01  2.776894905e-02  1.211930394e+00  1.875063777e-02  -3.153761923e-01  
      </ResetWeights>
      <ResetStateWeights Rows="3" Columns="4">
        1.026667714e+00  2.663811445e-01  -6.527597904e-01  -1.078772247e-01  -2.277708054e-01  5.741527677e-01  1.105526686e+00  -8.734400272e-01  9.209950566e-01  6.620376110e-01  -1.230098754e-01  -4.448395222e-02  
      </ResetStateWeights>
      <ResetBiases Rows="3" Columns="1">
        3.006638885e-01  4.910589159e-01  4.703408107e-02  
      </ResetBiases>
      <UpdateWeights Rows="3" Columns="4">
        4.166426063e-01  -8.670308590e-01  -4.659437239e-01  1.600015312e-01  3.576516807e-01  -1.489657164e+00  8.766514063e-01  -9.922221303e-01  9.636699557e-01  5.045472980e-01  -7.321380824e-02  -8.372759819e-01  
      </UpdateWeights>
      <UpdateStateWeights Rows="3" Columns="3">
        4.182570875e-01  -7.081879973e-01  -2.810824849e-02  -9.836037755e-01  -3.653030992e-01  -4.958594143e-01  -4.094426334e-01  8.085479736e-01  2.192796767e-01  
      </UpdateStateWeights>
      <UpdateBiases Rows="3" Columns="1">
        -3.659883440e-01  -7.709589601e-01  -3.134920001e-01  
      </UpdateBiases>
      <CandidateWeights Rows="3" Columns="3">
        9.598867893e-01  1.099817753e+00  6.657409668e-01  6.989711523e-01  -3.176344931e-02  1.202386618e+00  9.415478110e-01  -6.911183596e-01  9.002640843e-01  
      </CandidateWeights>
      <CandidateStateWeights Rows="3" Columns="3">
        -5.823464990e-01  -1.909659058e-01  -6.391128153e-02  -5.930693150e-01  -4.914053977e-01  -2.172738314e-01  -1.111087441e+00  2.901135683e-01  8.802165985e-01  
      </CandidateStateWeights>
      <CandidateBiases Rows="3" Columns="1">
        -8.617126383e-03  7.131881267e-02  -2.193078399e-02  
      </CandidateBiases>
    </GRULayer>
    <RNNLayer StateSize="3" InputSize="3" TimeSteps="4" RememberState="1" ReturnSequence="0">
      <InputWeights Rows="3" Columns="3">
        -8.259470463e-01  -9.931362867e-01  -6.915694475e-01  -6.131072640e-01  -9.435836077e-01  -9.097329378e-01  -3.925552666e-01  9.683042765e-01  -1.525542587e-01  
      </InputWeights>
      <StateWeights Rows="3" Columns="3">
        -4.333639741e-01  3.157137930e-01  -2.174535394e-01  7.094916701e-02  -2.192562222e-01  8.028751016e-01  3.771540225e-01  -4.020291865e-01  4.516068101e-01  
      </StateWeights>
      <Biases Rows="3" Columns="1">
        -2.138596028e-02  -4.601249844e-02  -3.029895946e-02  
      </Biases>
    </RNNLayer>
    <ReshapeLayer Depth="1" Height="1" Width="3" Flattening="1"/>
    <DenseLayer Width="1" ActivationFunction="0">
      <Weights Rows="1" Columns="3">
        -4.158980548e-01  -1.380854249e+00  4.322408736e-01  
      </Weights>
      <Biases Rows="1" Columns="1">
        3.628877178e-02  
      </Biases>
    </DenseLayer>
  </Weights>
</MethodSetup>
