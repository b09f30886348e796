function agree(f, inputs, ulps, count)
  % Checks that F gives on gpuArrays what it gives on the host arrays INPUTS: COUNT outputs with the same sizes
  % and classes, and values within ULPS epsilons of the largest. Two inputs are also tried one on each side.
  if nargin < 3, ulps = 0; end
  if nargin < 4, count = 1; end
  [expected{1:count}] = f(inputs{:});
  moved = cellfun(@gpuArray, inputs, 'UniformOutput', false);
  trials = {moved};
  if numel(inputs) == 2
    trials = {moved, {moved{1}, inputs{2}}, {inputs{1}, moved{2}}};
  end
  for trial = trials
    try
      [results{1:count}] = f(trial{1}{:});
      for k = 1:count
        compare(gather(results{k}), full(expected{k}), ulps);
      end
    catch failure
      described = cellfun(@(x) sprintf(' %s %s', mat2str(size(x)), class(x)), inputs, 'UniformOutput', false);
      error('%s on%s: %s', func2str(f), [described{:}], failure.message);
    end
  end
end

function compare(result, expected, ulps)
  if ~strcmp(class(result), class(expected)) || ~size_equal(result, expected)
    error('got %s %s for %s %s', mat2str(size(result)), class(result), mat2str(size(expected)), class(expected));
  end
  right = result == expected;
  if isfloat(expected)
    scale = max([0; abs(expected(isfinite(expected)))(:)]);
    right |= (isnan(result) & isnan(expected)) | abs(result - expected) <= ulps * eps(class(expected)) * scale;
  end
  if ~all(right(:))
    k = find(~right, 1);
    error('element %d is %s, not %s', k, num2str(result(k), 17), num2str(expected(k), 17));
  end
end
