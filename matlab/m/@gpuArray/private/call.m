function results = call(operation, count, inputs)
  % Runs one of the gateway's operations, in which handles stand for gpuArrays. Gives at least one result.
  for k = 1:numel(inputs)
    input = inputs{k};
    if isa(input, 'gpuArray')
      inputs{k} = input.handle;
    end
  end
  [results{1:max(count, 1)}] = ambidex_mex(operation, inputs{:});
  for k = 1:numel(results)
    if isstruct(results{k})
      results{k} = gpuArray(results{k});
    end
  end
end
