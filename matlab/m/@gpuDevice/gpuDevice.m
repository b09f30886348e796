function device = gpuDevice(choice)
  % D = gpuDevice() describes the GPU, or the CPU if there is none. wait(D) finishes all pending work, and
  % reset(D) frees every gpuArray.
  %
  % gpuDevice('gpu') and gpuDevice('cpu') pin later work to one device, and gpuDevice('auto') undoes that.
  if nargin == 1 && ischar(choice)
    ambidex_mex('gpuDevice', choice);
  elseif nargin == 1 && isempty(choice)
    ambidex_mex('reset');
  elseif nargin == 1 && ~isequal(choice, 1)
    error('gpuArray:device', 'gpuDevice: the only index is 1. Choose another GPU with CUDA_VISIBLE_DEVICES');
  end
  device = class(struct(), 'gpuDevice');
end
