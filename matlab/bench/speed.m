% Times gpuArrays beside plain Octave and beside C++, on the device that AMBIDEX_DEVICE names.
%
%   octave-cli matlab/bench/speed.m BUILD [N]
%
% BUILD is the build folder, and N the order of the product, by default 2048.
given = argv();
addpath(make_absolute_filename(fullfile(given{1}, 'matlab')));
n = 2048;
if numel(given) > 1
  n = str2double(given{2});
end
device = gpuDevice();
printf('%s, placement %s, BLAS kernel %s\n', device.Name, device.Placement, device.BlasKernel);

expressions = {@(x, y) 2 * x .* y + x .^ 2 - y / 3 + 1, @(x, y) exp(-x .^ 2) .* sin(y) + sqrt(x .^ 2 + y .^ 2)};
x = randn(1e7, 1);
y = randn(1e7, 1);
gx = gpuArray(x);
gy = gpuArray(y);
for k = 1:numel(expressions)
  f = expressions{k};
  assert(norm(gather(f(gx, gy)) - f(x, y), Inf) < 1e-13);
  plain = gputimeit(@() f(x, y));
  fused = gputimeit(@() f(gx, gy));
  printf('%s on 1e7 elements\n  Octave %.1f ms, gpuArray %.2f ms: %.1f times as fast (target 3)\n', ...
         func2str(f), 1e3 * plain, 1e3 * fused, plain / fused);
end
clear x y gx gy

% The two take turns, and each keeps its best median, so that a busy spell does not fall on one alone.
a = gpuArray.rand(n);
b = gpuArray.rand(n);
times = zeros(3, 2);
for turn = 1:rows(times)
  [status, printed] = system(sprintf('"%s" %d', fullfile(given{1}, 'bin', 'bench_product_time'), n));
  assert(status, 0);
  times(turn, :) = [str2double(printed), gputimeit(@() a * b)];
end
best = min(times);
printf('A * B at n = %d\n  C++ %.2f ms, gpuArray %.2f ms: %.2f times as long (target 1.1)\n', ...
       n, 1e3 * best, best(2) / best(1));

small = gpuArray(1);
start = tic();
for k = 1:5000
  small = small + 1;
end
printf('One small operation: %.0f microseconds\n', 1e6 * toc(start) / 5000);
