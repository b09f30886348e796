%!shared real_ones, pairs
%! real_ones = samples('shapes', 'empty', 'special', 'single');
%! a = samples('special'){1};
%! b = samples('shapes'){4};
%! pairs = {{a, b}, {b, a}, {a, a'(:)(1:4)'}, {b, 2}, {0.3, b}, {b(:, 1), b(1, :)}, {cat(3, b, a), b(:, 2)}, ...
%!          {single(b), a}, {0.1, single(b)}, {zeros(0, 4), b(1, :)}, {[], 1}};

%!test agree_on({@uminus, @uplus, @abs, @floor, @ceil, @fix, @round, @sign, @real, @imag, @conj, @isnan, @isinf, ...
%!               @isfinite, @double, @single, @int8, @int16, @int32, @int64, @uint8, @uint16, @uint32, @uint64}, ...
%!              [real_ones, samples('integer')]);
%!test agree_on({@uminus, @abs, @floor, @round, @double, @int8, @not, @isnan}, samples('logical'));
%!test agree_on({@uminus, @abs, @floor, @ceil, @fix, @round, @sign, @real, @imag, @conj, @angle, @isnan, @single}, ...
%!              samples('complex'), 4);
%!test agree_on({@not, @logical}, samples('shapes', 'empty', 'integer', 'complex'));
%!test agree_on({@exp, @expm1, @sin, @cos, @tan, @atan, @sinh, @cosh, @tanh, @asinh, @sqrt, @log, @log2, @log10, ...
%!               @log1p, @angle}, samples('shapes', 'empty', 'single', 'complex'), 8);
%!test agree_on({@exp, @sin, @atan, @tanh, @erf, @(x) gammaln(abs(x)), @(x) sqrt(abs(x)), @(x) log(x .^ 2)}, real_ones, 16);
%!test agree_on({@(x) asin(x / 3), @(x) acos(x / 3), @(x) atanh(x / 4), @(x) acosh(abs(x) + 1)}, samples('shapes', 'single'), 8);
%!test agree_on({@asin, @acos, @atanh, @acosh}, samples('complex'), 16);
%!test agree_on({@asin, @acos}, {[-3, 0.5, 3]}, 8);
%!test agree_on({@(x) sin(asin(x)), @(x) cos(acos(x)), @(x) tanh(atanh(x)), @acosh}, {[-2, 0.5, 3]}, 32);
%!test agree_on({@(x) sqrt(-abs(x)), @(x) sqrt(x .^ 3), @(x) sqrt(max(x, x - 1)), @(x) sqrt(min(x, 1)), ...
%!               @(x) sqrt(abs(x) / -2), @(x) sqrt(abs(x) - 1)}, {[-4, 0.25, 9]}, 4);
%!assert(gather(round(gpuArray([0.5, 1.5, 2.5, -0.5, 0.5 - eps / 4, 2^52 + 1]))), [1, 2, 3, -1, 0, 2^52 + 1])

%!test
%! for pair = pairs
%!   for f = {@plus, @minus, @times, @rdivide, @ldivide, @eq, @ne, @lt, @le, @gt, @ge, @max, @min}
%!     agree(f{1}, pair{1});
%!   end
%!   for f = {@atan2, @hypot, @(x, y) abs(x) .^ y}
%!     agree(f{1}, pair{1}, 8);
%!   end
%! end
%!test
%! x = samples('shapes'){4};
%! for f = {@and, @or, @xor, @plus, @times, @eq, @lt}
%!   agree(f{1}, {x > 0, x(1, :) > 1});
%!   agree(f{1}, {x > 0, round(x)});
%! end
%! for f = {@plus, @minus, @times, @rdivide, @power, @eq, @ne, @max}
%!   for z = samples('complex')
%!     agree(f{1}, {z{1}, x}, 32);
%!     agree(f{1}, {2 - 1i, z{1}}, 32);
%!   end
%! end
%! agree(@power, {x, 0.5}, 8);
%! agree(@power, {x, 3}, 4);
%! agree(@power, {-2, x}, 32);
%! agree(@complex, {x, [Inf, -Inf, 1, 0] .* ones(3, 1)});
%!test
%! for f = {@mod, @rem}
%!   agree(f{1}, {(-7:7)' .* ones(1, 4), ones(15, 1) .* [3, -3, 0, 2.5]});
%!   agree(f{1}, {[0.3, NaN, Inf], 0.1});
%!   agree(f{1}, {int8([-128, -7, 7, 127]), int8([3, 3, -3, 0])});
%!   agree(f{1}, {uint8([200, 7]), 3});
%! end

%!test
%! for x = samples('integer')
%!   for f = {@plus, @minus, @times, @rdivide, @eq, @lt, @max, @min}
%!     agree(f{1}, {x{1}, flipud(x{1})});
%!     agree(f{1}, {x{1}, 2.5});
%!     agree(f{1}, {[-300, 0, 0.5, 7], x{1}});
%!   end
%!   agree(@power, {x{1}, 2});
%!   agree(@plus, {x{1}, NaN});
%! end
%!test
%! edges = [intmin('int64'), -3, 0, int64(2)^53 + 1, intmax('int64') - 1, intmax('int64')];
%! for f = {@plus, @minus, @times, @eq, @lt}
%!   agree(f{1}, {edges, edges'});
%!   agree(f{1}, {uint64(edges) * 2, uint64(edges')});
%!   agree(f{1}, {edges, 2});
%! end
%! agree_on({@uminus, @abs, @int8, @uint64, @(x) x > 2^53, @(x) x == 2^63}, {edges});
%! assert(gather(gpuArray(edges(end)) < 2^63));

%!assert(gather(gpuArray([1 + 9i, 3]) < 2), [true, false])
%!assert(underlyingType(cast(gpuArray(1), 'int8')), 'int8')
%!assert(classUnderlying(cast(1, 'like', gpuArray(single(1)))), 'single')
%!error id=gpuArray:class gpuArray(int8(1)) + int16(1)
%!error id=gpuArray:class gpuArray(int8(1)) + 1i
%!test
%! warning('off', 'gpuArray:gathered', 'local');
%! agree_on({@(x) x / 3, @(x) x * 0.5}, {intmax('int64') - 2});
%!error <plus: the sizes 2x3 and 3x2> gpuArray(ones(2, 3)) + ones(3, 2)

%!test
%! x = samples('shapes'){7};
%! scale = 2;
%! agree(@(x, y) arrayfun(@(a, b) scale * a^2 / (1 + b * b) + max(a, b)' * (a > 0), x, y), {x, flipud(x)}, 8);
%! agree(@(x) arrayfun(@(a) 7, x), {x});
%! agree(@(x) arrayfun(@(a) deal(a + 1, sqrt(a)), x), {x}, 4, 2);
%! assert(gather(arrayfun(@plus, gpuArray([1, 2]), [10; 20])), [11, 12; 21, 22]);
%!test
%! x = gpuArray([1, 2, 3]);
%! v = [4, 5, 6];
%! for f = {@(a) a + v, @(a) a + x, @(a) v}
%!   failure = [];
%!   try, arrayfun(f{1}, x); catch failure, end
%!   assert(failure.identifier, 'gpuArray:arrayfun');
%!   assert(gather(x * v'), 32);
%! end
%!error id=gpuArray:arrayfun arrayfun(@sin, gpuArray(1), 'UniformOutput', false)
