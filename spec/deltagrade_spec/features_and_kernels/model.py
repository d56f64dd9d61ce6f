"""The roles of degree-2 features, two kernels and the kernel perceptron, answered by the reference."""

from deltagrade_reference import features_and_kernels as reference
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Inputs, Model, Weights, role
from deltagrade_spec.rules import Rule


class FeaturesAndKernels(Model):
    """The right answer to each role about feature maps and kernels."""

    @role
    def quadratic_features(self, X: Array) -> Array:
        return reference.quadratic_features(X)

    @role
    def primal_weights(self, alpha: Array, X: Inputs, t: Array) -> Weights:
        return reference.primal_weights(alpha, X, t)

    @role
    def polynomial_kernel(self, A: Array, B: Array, degree: int) -> Array:
        return reference.polynomial_kernel(A, B, degree)

    @role
    def gaussian_kernel(self, A: Array, B: Array, gamma: float) -> Array:
        return reference.gaussian_kernel(A, B, gamma)

    @role
    def kernel_predict(self, alpha: Array, t: Array, K: Array) -> Array:
        return reference.kernel_predict(alpha, t, K)

    @role
    def kernel_train(self, K: Array, t: Array, epochs: int) -> Array:
        return reference.kernel_train(K, t, epochs)


rule = Rule("features-and-kernels", FeaturesAndKernels)
