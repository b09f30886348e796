function count = gpuDeviceCount(~)
  % gpuDeviceCount() is 1 if there is a usable GPU, and otherwise 0. CUDA_VISIBLE_DEVICES chooses among several.
  count = double(canUseGPU());
end
