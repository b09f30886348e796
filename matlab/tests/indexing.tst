%!function x = assigned(x, values, varargin)
%!  x(varargin{:}) = values;
%!endfunction
%!function x = deleted(x, varargin)
%!  x(varargin{:}) = [];
%!endfunction
%!shared every, matrix, cube
%! every = samples('shapes', 'empty', 'special', 'single', 'logical', 'integer', 'complex');
%! matrix = magic(6)(:, 1:5);
%! cube = reshape(1:60, 3, 4, 5);

%!test agree_on({@(x) x, @(x) x(:), @(x) x(:, :), @(x) x(:, :, :), @(x) x([]), @(x) x(end:-1:1), @(x) x(:, []), ...
%!               @(x) x(1:2:end, end:-2:1), @(x) x(:)(:)', @(x) x(false)}, every);
%!test agree_on({@(x) x(end), @(x) x([1; 1]), @(x) x([1, 1; 1, 1]), @(x) x(end, end), @(x) x(1, :, 1, 1), @(x) x(true), ...
%!               @(x) x(x > 0), ...
%!               @(x) x([end, 1, 1], [1, end, 1]), @(x) x([1, end, 1], :, [end, 1, 1])}, samples('shapes', 'integer'));
%!test
%! for index = {[3, 1, 2], [2; 2], [1, 2; 3, 1], int8([3, 1]), [true, false, true], [false; true], 2, zeros(0, 3)}
%!   for x = {1:5, (1:5)', matrix, cube}
%!     agree(@(x, i) x(i), {x{1}, index{1}});
%!   end
%!   agree(@(x, i) x(i, 2:3, i), {cube, index{1}});
%!   agree(@(x, i) x(:, i), {matrix, index{1}});
%! end

%!test
%! for index = {{7}, {':'}, {2, ':'}, {':', [3, 1, 2]}, {[1, 3, 2], [4, 1, 2]}, {3:-1:1, 2}, {[5, 2, 9]}, {[]}, {2, ':', 1}}
%!   for x = {matrix, cube, int8(matrix)}
%!     old = x{1}(index{1}{:});
%!     for values = {-1.5, single(2), -old, true}
%!       assert(gather(assigned(gpuArray(x{1}), values{1}, index{1}{:})), assigned(x{1}, values{1}, index{1}{:}));
%!     end
%!   end
%! end
%!test agree_on({@(x) assigned(x, 0, x > 9), @(x) assigned(x, -x(x > 9), x > 9), @(x) assigned(x, 1i, 2), ...
%!               @(x) assigned(x, (1:4)', 1, 1:4), @(x) assigned(x, [1, 2, 3], [2, 4, 2]), @(x) assigned(x, int8(3), 1), ...
%!               @(x) assigned(x > 9, 0, 1), @(x) assigned(x, 5, 8, 7, 6), @(x) assigned(x, x(1:3), 2:4)}, {matrix, cube});
%!test agree_on({@(x) assigned(x, 9, 7), @(x) assigned(x, 9, 5, 6), @(x) assigned(x, 9, numel(x) + 1)}, {[], 1, 1:3, (1:3)'});
%!test agree_on({@(x) assigned(x, 1:3, 1, ':'), @(x) assigned(x, (1:3)', ':', 2), @(x) assigned(x, magic(3), ':', ':', 2)}, {[]});
%!test agree(@(x) assigned(x, 1, ':', 1, 1), {zeros(0, 0, 0)});
%!test agree_on({@(x) deleted(x, 2), @(x) deleted(x, x > 2), @(x) deleted(x, [])}, {1:4, (1:4)'});
%!test agree_on({@(x) deleted(x, 2, ':', ':'), @(x) deleted(x, ':', [1, 3], ':'), @(x) deleted(x, ':', ':', ':'), ...
%!               @(x) deleted(x, ':', 1:size(x, 2), ':')}, {matrix, cube});

%!test  # Arrays are values, though writes are in place.
%! x = gpuArray(matrix);
%! host = matrix;
%! pending = x + 1;
%! column = x(:, 1);
%! for k = 1:8
%!   versions{k} = x;
%!   expected{k} = host;
%!   x([k, k + 1, k]) = -[k, 2 * k, 3 * k];
%!   host([k, k + 1, k]) = -[k, 2 * k, 3 * k];
%! end
%! branch = versions{8};
%! branch(30) = 0;
%! assert(gather(x), host);
%! y = x;
%! y(1) = 99;
%! clear y
%! assert(gather(x), host);
%! assert(cellfun(@gather, versions, 'UniformOutput', false), expected);
%! assert(gather(branch), assigned(expected{8}, 0, 30));
%! assert(gather([pending, column]), [matrix + 1, matrix(:, 1)]);
%!test
%! x = gpuArray(matrix);
%! try, x([1, 0]) = 5; end
%! try, x(1:2) = 1:3; end
%! assert(gather(x), matrix);

%!test
%! for index = {0, -1, 1.5, NaN, Inf, 31, 1e300, [1, 5, 0], [1, 5, 31], 1i, true(1, 31), gpuArray([1, 99])}
%!   failure = [];
%!   x = gpuArray(matrix);
%!   try, x(index{1}); catch failure, end
%!   assert(failure.identifier, 'gpuArray:index');
%! end
%!error id=gpuArray:index assigned(gpuArray(matrix), 1, 99)
%!error id=gpuArray:badArgument assigned(gpuArray(true), NaN, 1)
%!error id=gpuArray:index deleted(gpuArray(matrix), 1, 1)
%!error id=gpuArray:size assigned(gpuArray(matrix), ones(3, 2), 1:2, 1:3)
%!error id=gpuArray:index x = gpuArray(1); x{1}
%!error id=gpuArray:index x = gpuArray(1); x.handle
%!error id=gpuArray:index x = gpuArray(1); x.handle = 1;

%!test agree_on({@size, @numel, @ndims, @rows, @columns, @length, @isempty, @isscalar, @isvector, @isrow, @iscolumn, ...
%!               @ismatrix, @issquare, @isreal, @iscomplex, @islogical, @isbool, @isnumeric, @isinteger, @isfloat, ...
%!               @(x) numel(x, ':', 1:2), @(x) size(x, 2), @(x) size(x, [1, 5]), @(x) isequal(x, x), @(x) isequal(x, 1), @(x) isequal(x, {}), ...
%!               @(x) size_equal(x, x(:))}, every);
%!test agree_on({@size}, every, 0, 2);
%!test agree_on({@(x) [x, x], @(x) [x; x], @(x) cat(3, x, x), @(x) horzcat([], x), @(x) vertcat(x, x, x), ...
%!               @(x) reshape(x, 1, []), @(x) reshape(x, [numel(x), 1, 1]), @(x) permute(x, [3, 1, 2]), ...
%!               @(x) ipermute(x, [3, 1, 2]), @squeeze, @(x) repmat(x, 2), @(x) repmat(x, 1, 2, 3), @(x) repmat(x, [0, 2]), ...
%!               @flip, @flipud, @fliplr, @(x) circshift(x, 1), @(x) circshift(x, [1, -2]), @(x) circshift(x, 2, 2)}, every);
%!test agree_on({@transpose, @ctranspose, @tril, @triu, @(x) tril(x, -1), @(x) triu(x, 1), @diag, @(x) diag(x, 1), ...
%!               @(x) diag(x, -1)}, [{1:3, (1:3)', []}, samples('special', 'logical', 'integer', 'complex')]);
%!test
%! for pair = {{int8(1), 300.5}, {single(1), pi}, {true, 2}, {int8(1), int16(300)}, {1i, single(2)}, {zeros(1, 0), [1; 2]}}
%!   agree(@(a, b) [a, b], pair{1});
%! end
%! agree(@(a) [a, 1; 2, a; [3, 4]], {3});
%!error id=gpuArray:size horzcat(gpuArray([1; 2]), 1)
%!error id=gpuArray:size reshape(gpuArray(1:5), 2, [])
%!error id=gpuArray:badArgument permute(gpuArray(1), [1, 1])
