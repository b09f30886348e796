function reset(~)
  % reset(D) frees every gpuArray and all cached memory. Using one of those arrays afterwards is an error.
  ambidex_mex('reset');
end
