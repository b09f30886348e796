function wait(~)
  % wait(D) computes every gpuArray whose work is pending, and returns when that is done.
  ambidex_mex('wait');
end
