function arrays = samples(varargin)
  % Host arrays of the named kinds, the same at every call.
  values = @(varargin) reshape(3 * sin(1:prod([varargin{:}])), varargin{:});
  kinds.shapes = {-2.5, values(1, 5), values(4, 1), values(3, 4), values(2, 3, 4), values(1, 1, 3), values(40, 33)};
  kinds.empty = {[], zeros(0, 3), zeros(3, 0), zeros(1, 0)};
  kinds.special = {[NaN, 1, -Inf, 0; NaN, NaN, 2.5, -0.5; NaN, -3, Inf, 0.5]};
  kinds.single = {single(values(3, 4))};
  kinds.logical = {values(3, 4) > 0};
  kinds.integer = {int8(50 * values(3, 4)), uint8(100 * values(3, 4)), int32(1e9 * values(3, 4))};
  kinds.complex = {values(3, 4) + 1i * values(4, 3)', single(values(3, 4) - 1i * values(4, 3)')};
  arrays = cellfun(@(kind) kinds.(kind), varargin, 'UniformOutput', false);
  arrays = [arrays{:}];
end
