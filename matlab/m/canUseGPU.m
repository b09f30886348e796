function answer = canUseGPU()
  % canUseGPU() says whether there is a usable GPU. Without one, gpuArrays work on the CPU.
  answer = ambidex_mex('canUseGPU');
end
