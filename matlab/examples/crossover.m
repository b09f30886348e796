% Plots GFLOP/s against n for A * B on host arrays and on gpuArrays, and prints where gpuArrays take the lead.
%
%   octave --path build/matlab --persist matlab/examples/crossover.m
%
% Without a graphics toolkit it prints the table alone.
sizes = 2 .^ (4:12);
rates = zeros(0, 3);
device = gpuDevice();
fprintf('%s\n%6s %12s %12s %12s\n', device.Name, 'n', 'host', 'gpuArray', 'with copies');
for n = sizes
  a = rand(n);
  b = rand(n);
  ga = gpuArray(a);
  gb = gpuArray(b);
  times = [gputimeit(@() a * b), gputimeit(@() ga * gb), gputimeit(@() gather(gpuArray(a) * gpuArray(b)))];
  rates(end + 1, :) = 2 * n^3 ./ times / 1e9;
  fprintf('%6d %12.1f %12.1f %12.1f\n', n, rates(end, :));
  if max(times) > 0.5  % The next size would take eight times as long.
    break
  end
end
sizes = sizes(1:size(rates, 1));

% A lead of under a tenth is within the timings' noise.
last_behind = max([0, find(rates(:, 2) < 1.1 * rates(:, 1), 1, 'last')]);
if last_behind < numel(sizes)
  fprintf('Crossover: gpuArrays are faster from n = %d.\n', sizes(last_behind + 1));
else
  fprintf('No crossover: gpuArrays have no clear lead at n = %d.\n', sizes(end));
end

if ~exist('OCTAVE_VERSION', 'builtin') || ~isempty(available_graphics_toolkits())
  loglog(sizes, rates, 'o-');
  xlabel('n');
  ylabel('GFLOP/s');
  legend('host', 'gpuArray', 'gpuArray, with copies', 'Location', 'northwest');
  title(device.Name, 'Interpreter', 'none');
end
