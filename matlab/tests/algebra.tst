%!function x = filled(m, n, kind)
%!  x = sin((1:m)' .^ 2 + (1:m)' * (1:n) .^ 2) + 4 * eye(m, n);
%!  x = kind(x);
%!endfunction
%!function near(result, expected)
%!  assert(size(result), size(expected));
%!  assert(underlyingType(result), class(expected));
%!  assert(norm(gather(result) - expected, 1) <= 30 * length(expected) * eps(class(expected)) * norm(expected, 1));
%!endfunction
%!shared kinds
%! kinds = {@double, @single, @(x) x + 0.25i * fliplr(x)};

%!test
%! for kind = kinds
%!   for n = [1, 3, 40]
%!     a = filled(n, n, kind{1});
%!     tall = filled(n + 2, n, kind{1});
%!     ulps = 30 * n * cond(a);
%!     agree(@mtimes, {tall, double(a)}, ulps);
%!     agree(@(x, y) x' * y, {tall, tall(:, 1)}, ulps);
%!     agree(@mldivide, {a, tall'}, ulps);
%!     agree(@mrdivide, {tall, a}, ulps);
%!     agree(@mldivide, {tall, ones(n + 2, 2)}, ulps);
%!     agree(@mldivide, {tall', ones(n, 1)}, ulps);
%!     agree_on({@inv, @det, @trace, @(x) mpower(x, 3), @(x) x^-2, @(x) x^0, @(x) 2 * x / 3, @(x) 2 \ x, @(x) chol(x' * x), ...
%!               @(x) chol(x' * x, 'lower'), @(x) eig(x + x')}, {a}, ulps);
%!     agree_on({@svd, @norm, @(x) norm(x, 1), @(x) norm(x, Inf), @(x) norm(x, 'fro'), @(x) norm(x(:), 3), @pinv, @rank}, ...
%!              {tall, tall'}, ulps);
%!     for count = 1:3
%!       agree_on({@lu}, {a, tall, tall'}, ulps, count);
%!     end
%!   end
%!   [l, u, order] = lu(gpuArray(flipud(a)), 'vector');
%!   near(l * u, flipud(a)(order, :));
%! end
%!test
%! thin = rand(1e5, 10);
%! for a = {thin, thin'}
%!   [l, u] = lu(gpuArray(a{1}));
%!   assert(gather(l * u), a{1}, 300 * eps);
%!   assert(size(lu(gpuArray(a{1}))), size(a{1}));
%! end
%!test
%! for kind = kinds
%!   for a = {filled(5, 3, kind{1}), filled(3, 5, kind{1})}
%!     for option = {{}, {0}}
%!       [q, r] = qr(gpuArray(a{1}), option{1}{:});
%!       [~, host_r] = qr(a{1}, option{1}{:});
%!       near(q * r, a{1});
%!       near(q' * q, eye(columns(q), class(a{1})));
%!       near(abs(r), abs(host_r));
%!       near(abs(qr(gpuArray(a{1}), option{1}{:})), abs(host_r));
%!     end
%!     for option = {{}, {'econ'}}
%!       [u, s, v] = svd(gpuArray(a{1}), option{1}{:});
%!       [~, host_s] = svd(a{1}, option{1}{:});
%!       near(s, full(host_s));
%!       near(u * s * v', a{1});
%!     end
%!     symmetric = a{1}(1:3, 1:3) + a{1}(1:3, 1:3)';
%!     [v, d] = eig(gpuArray(symmetric));
%!     near(v * d * v', symmetric);
%!   end
%! end
%!test
%! agree(@mtimes, {zeros(2, 0), zeros(0, 4)});
%! assert(gather(gpuArray(int8([100, 100; 1, 2])) * [1, 0.5; 1, 0]), int8([127, 50; 3, 1]));
%! agree(@mtimes, {[NaN, 1; 2, 3], eye(2) > 0});
%! agree(@mldivide, {[2, 1; 1, 3], [1, NaN; 2, 1]}, 8);
%! agree(@mldivide, {zeros(0, 0), zeros(0, 2)});
%! agree_on({@inv, @det, @norm, @chol, @eig, @svd}, {[]});
%! agree(@chol, {[4, 2; 99, 3]}, 4);
%! agree(@chol, {[1, 3; 3, 2]}, 0, 2);
%! agree(@lu, {[2, 6; 1, 3]}, 0, 3);
%! assert(gather(det(gpuArray([2, 1, 0; NaN, 3, 1; 4, 1, 5]))), NaN);  % Octave's own answer depends on its BLAS.

%!warning id=Octave:singular-matrix assert(gather(inv(gpuArray([2, 6; 1, 3]))), Inf(2));
%!warning id=Octave:singular-matrix assert(gather(gpuArray([1, 1; 1, 1]) \ [2; 2]), [1; 1], 8 * eps);
%!warning id=Octave:nearly-singular-matrix assert(gather(gpuArray([1, 1; 1, 1 + eps]) \ [2; 2]), [2; 0]);
%!warning id=gpuArray:notFinite assert(gather(inv(gpuArray([1, NaN; 2, 3]))), NaN(2));
%!error id=Octave:singular-matrix warning('error', 'Octave:singular-matrix', 'local'); inv(gpuArray(zeros(2)));
%!error id=gpuArray:notPositiveDefinite chol(gpuArray([1, 3; 3, 2]))
%!error id=gpuArray:notFinite svd(gpuArray([1, NaN]))
%!error id=gpuArray:notFinite eig(gpuArray([1, NaN; NaN, 1]))
%!error <2x3 and 2x3> gpuArray(ones(2, 3)) * ones(2, 3)
%!error id=gpuArray:size gpuArray(ones(2, 2, 2)) * ones(2)
%!error id=gpuArray:size inv(gpuArray(ones(2, 3)))

%!test
%! a = reshape(filled(3, 12, kinds{3}), 3, 3, 4) + 9 * full(eye(3));
%! b = reshape(filled(3, 4, @double), 3, 2, 1, 2);
%! g = gpuArray(a);
%! results = {pagemtimes(g, b), pagemtimes(g, 'ctranspose', b, 'none'), pagefun(@mtimes, g, b), pagefun(@mldivide, g, b), ...
%!            pagefun(@mrdivide, pagefun(@transpose, gpuArray(b)), g)};
%! for i = 1:4
%!   near(pagefun(@inv, g)(:, :, i), inv(a(:, :, i)));
%!   for j = 1:2
%!     x = a(:, :, i);
%!     y = b(:, :, 1, j);
%!     cellfun(@(result, expected) near(result(:, :, i, j), expected), results, {x * y, x' * y, x * y, x \ y, y.' / x});
%!   end
%! end
%! assert(gather(pagefun(@plus, g, 1)), a + 1);
%!error id=gpuArray:unsupported pagefun(@sum, gpuArray(1))
%!error id=gpuArray:size pagemtimes(gpuArray(ones(2, 2, 3)), ones(2, 2, 4))
