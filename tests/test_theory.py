from functools import reduce

import numpy as np
import pytest
from scipy import linalg, stats

from dimtarget import fields, theory
from dimtarget.theory import Clutter

BOX = np.ones((3, 3))


def test_both_forms_are_the_precision_weighted_sum():
    clutter = Clutter(rho=(0.8, 0.9, 0.9), noise_variance=0.01)
    signal = np.zeros((3, 9, 9))
    signal[2, 3:6, 3:6] = 0.2
    axes = [linalg.toeplitz(r ** np.arange(n)) for r, n in zip(clutter.rho, signal.shape, strict=True)]
    covariance = reduce(np.kron, axes) + 0.01 * np.eye(243)
    weights, rng = linalg.solve(covariance, signal.ravel()), np.random.default_rng(0)
    z = rng.normal(size=signal.shape)
    for form in "point", "region":
        assert theory.statistic(z, signal, clutter, form=form) == pytest.approx(weights @ z.ravel(), abs=1e-9)
        assert theory.statistic(signal, signal, clutter, form=form) == pytest.approx(4.101055, abs=1e-6)

    limit = theory.limit(Clutter(noise_variance=0.01), BOX, frames=3, frame_rho=0.8, margin=3)
    assert limit.pd(0.2, pfa=1e-3) == pytest.approx(0.14341, abs=1e-5)
    clutter_part = fields.autoregressive((200_000, 3, 9, 9), rho=(0, *clutter.rho)).reshape(-1, 243)
    drawn = clutter_part @ weights.astype(np.float32) + rng.normal(0, 0.1 * linalg.norm(weights), 200_000)
    level = 0.2 * limit.deflection * stats.norm.isf(1e-3)
    assert np.mean(drawn >= level) == pytest.approx(1e-3, abs=3e-4)
    assert np.mean(drawn + 4.101055 >= level) == pytest.approx(0.14341, abs=0.004)


@pytest.mark.parametrize(("target", "expected"), [([[1]], 252.08526), (BOX, 257.68698)])
def test_deflections_without_noise(target, expected):
    assert theory.limit(Clutter(), target, frames=3, frame_rho=0.8).deflection ** 2 == pytest.approx(expected)


@pytest.mark.parametrize("widths", [(4,), (2, 5), (1, 2, 3)])
def test_a_box_of_any_dimension_has_its_closed_form(widths):
    rho = np.array([0.5, -0.3, 0.95])[: len(widths)]
    expected = np.prod((widths * (1 - rho) ** 2 + 2 * rho) / (1 - rho**2)) / 4
    assert theory.limit(
        Clutter(rho=rho, variance=4), np.ones(widths), margin=2
    ).deflection ** 2 == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rho", "noise", "gains"),
    [
        (0.9, 0, (19.58, 18.89)),
        (0.9, 0.01, (15.41, 16.97)),
        (0.9, 0.1, (8.70, 12.91)),
        (0.99, 0.01, (19.39, 26.73)),
    ],
)
def test_the_gain_over_mean_subtraction(rho, noise, gains):
    clutter = Clutter(rho=rho, noise_variance=noise)
    found = theory.limit(clutter).gain_db, theory.limit(clutter, BOX, margin=31).gain_db
    assert found == pytest.approx(gains, abs=0.01)


@pytest.mark.parametrize(("spectrum", "gain"), [((1, 0), 10.2564), ((1, 1), 1.0256)])
def test_bands_help_a_target_of_another_colour(spectrum, gain):
    bands = theory.limit(Clutter(), band_covariance=[[1, 0.95], [0.95, 1]], spectrum=spectrum)
    assert (bands.deflection / theory.limit(Clutter()).deflection) ** 2 == pytest.approx(gain, abs=1e-4)


def test_half_a_pixel_out_of_register_is_worse_than_one_frame():
    clutter = Clutter(noise_variance=0.01)
    two = [
        theory.misregistered_deflection(clutter, frame_rho=0.99, shift=shift) for shift in (0, 0.25, 0.5, 1)
    ]
    decibels = 20 * np.log10([theory.limit(clutter).deflection, *two])
    assert decibels == pytest.approx([15.37, 17.48, 16.39, 14.35, 11.42], abs=0.05)


def test_amplitude_pd_and_pfa_invert_each_other():
    limit, pd, pfa = theory.limit(Clutter()), np.array([0.2, 0.5, 0.999]), np.array([[1e-2], [1e-12]])
    amplitude = limit.amplitude(pd=pd, pfa=pfa)
    np.testing.assert_allclose(amplitude * limit.deflection, stats.norm.isf(pfa) + stats.norm.ppf(pd))
    np.testing.assert_allclose(limit.pd(amplitude, pfa=pfa) / pd, 1)
    np.testing.assert_allclose(limit.pfa(amplitude, pd=pd) / pfa, 1)


@pytest.mark.parametrize("noise", [0, 4])
def test_clutter_like_an_image(noise):
    image = fields.autoregressive((600, 700), rho=(0.9, 0.7), mean=100, variance=25)
    clutter = Clutter.like(image + np.random.default_rng(0).normal(0, noise**0.5, image.shape))
    assert clutter.rho == pytest.approx((0.9, 0.7), abs=0.01)
    assert clutter.variance == pytest.approx(25, rel=0.05)
    assert clutter.noise_variance == pytest.approx(noise, abs=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.limit(Clutter(rho=1)), "rho must be"),
        (lambda: theory.limit(Clutter(variance=0)), "cannot both be 0"),
        (lambda: theory.limit(Clutter(), 0 * BOX), "all 0"),
        (lambda: theory.limit(Clutter(), margin=1000), "the grid can have"),
        (lambda: theory.limit(Clutter(), spectrum=(1, 1)), "band_covariance must be square"),
        (
            lambda: theory.limit(Clutter(), spectrum=(1, 1), band_covariance=[[1, 2], [2, 1]]),
            "positive definite",
        ),
        (lambda: theory.limit(Clutter()).amplitude(pd=1), "pd must be"),
        (lambda: theory.limit(Clutter()).pd(np.nan), "must be"),
        (lambda: theory.statistic(BOX, np.ones(9), Clutter()), "data's shape"),
        (lambda: Clutter.like(np.ones((9, 9))), "constant"),
    ],
)
def test_bad_questions_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
