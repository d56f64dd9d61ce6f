"""The roles of degree-2 features, two kernels and the kernel perceptron, answered by the reference."""

from deltagrade_reference import features_and_kernels as reference
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Inputs, Model, Weights, as_method, role
from deltagrade_spec.rules import Rule


class FeaturesAndKernels(Model):
    """The right answer to each role about feature maps and kernels."""

    quadratic_features = role(as_method(reference.quadratic_features))

    @role
    def primal_weights(self, alpha: Array, X: Inputs, t: Array) -> Weights:
        return reference.primal_weights(alpha, X, t)

    polynomial_kernel = role(as_method(reference.polynomial_kernel))
    gaussian_kernel = role(as_method(reference.gaussian_kernel))
    kernel_predict = role(as_method(reference.kernel_predict))
    kernel_train = role(as_method(reference.kernel_train))


rule = Rule("features-and-kernels", FeaturesAndKernels)
