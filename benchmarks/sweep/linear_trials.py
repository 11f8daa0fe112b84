"""The jobs of models that are a weight vector, against scikit-learn, LIBLINEAR and Snap ML."""

import multiprocessing
import os
import signal
import timeit
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn import linear_model, svm
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline

import widestreet
from benchmarks import sgd
from benchmarks.cases import SKLEARN
from benchmarks.linear_peers import (
    OUR_EXCESS,
    PEER_EXCESS,
    PEERS,
    TOLERANCES,
    Attempt,
    objective,
    weights_of,
)
from benchmarks.sweep import rust
from benchmarks.sweep.trial import PYTHON, RUST, Ours, Peer, Trial, best_time, isolated

#: Each solver runs at many tolerances, so each run is stopped sooner than other peers are: at this
#: multiple of our time, but never sooner than after these seconds.
PATIENCE, LEAST_WAIT = 5, 0.05
#: How much worse than scikit-learn's an SGD objective, and an approximation's score, may be.
SGD_EXCESS, SCORE_LOSS = 0.02, 0.02


@dataclass(frozen=True)
class Solved(Ours):
    objective: float = 0


@dataclass(frozen=True)
class Solve(Trial):
    """A race to the optimum, as in the linear suite. No peer may end below our objective."""

    model: str = "LinearSVC"
    has_one_thread: bool = False

    def describe(self):
        return super().describe() + ", one thread" * self.has_one_thread

    def confine(self):
        if self.has_one_thread:
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    def ours(self, problem, programs):
        self.confine()
        model = getattr(widestreet, self.model)(**self.settings, penalize_intercept=True)
        seconds = our_fits(model, problem, programs)
        status = model.report_.status
        faults = [] if status == "converged" else [f"the fit ended as {status}"]
        return Solved(seconds, faults, objective=objective(problem, weights_of(model)))

    def race_peers(self, problem, programs, ours):
        attempts, limit = [], max(PATIENCE * max(ours.seconds.values()), LEAST_WAIT)
        for name in PEERS:
            found, limit = isolated(self.climb_all, name, problem, ours.objective, limit)
            attempts += [(attempt, name) for attempt in found]
        if any(attempt.excess < -OUR_EXCESS for attempt, _ in attempts):
            ours.faults.append("a peer found a lower objective")
        best, name = min(attempts, key=lambda it: it[0].rank())
        return [Peer(name, best.seconds, is_bound=best.excess > PEER_EXCESS)]

    def climb_all(self, name, problem, optimum, limit):
        """Each of a peer's solvers' best attempt, and the time that is left to beat."""
        self.confine()
        attempts = []
        for fit in PEERS[name](problem):
            attempts.append(best_attempt(fit, problem, optimum, limit))
            if attempts[-1].excess <= PEER_EXCESS:
                limit = min(limit, 1.5 * attempts[-1].seconds)
        return attempts, limit


def our_fits(model, problem, programs):
    python = best_time(partial(model.fit, problem.x, problem.y, sample_weight=problem.weights))[0]
    return {PYTHON: python, RUST: rust.best_time("fit", model, problem, programs)}


def best_attempt(fit, problem, optimum, limit):
    """A solver that is stopped has taken `limit`, and is as close as it got before."""
    context = multiprocessing.get_context("fork")  # The rows are converted once for all solvers.
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=climb, args=(fit, problem, optimum, limit, sender.send))
    process.start()
    sender.close()
    attempts = []
    with suppress(EOFError):
        while True:
            attempts.append(receiver.recv())
    process.join()
    if process.exitcode not in (0, -signal.SIGALRM):
        raise RuntimeError(f"a peer ended with {process.exitcode}")
    best = min(attempts, key=Attempt.rank, default=Attempt(limit, np.inf))
    return replace(best, seconds=limit) if process.exitcode and best.excess > PEER_EXCESS else best


def climb(fit, problem, optimum, limit, report):
    """Tighten the tolerance until the objective is close enough. A slow run ends the process."""
    for tol in TOLERANCES:
        signal.setitimer(signal.ITIMER_REAL, limit + LEAST_WAIT)
        start = timeit.default_timer()
        read = fit(tol)
        seconds = timeit.default_timer() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        excess = objective(problem, read()) / optimum - 1
        if excess <= PEER_EXCESS:
            return report(Attempt(min(seconds, best_time(partial(fit, tol))[0]), excess))
        report(Attempt(seconds, excess))


@dataclass(frozen=True)
class Descend(Trial):
    """Five epochs of SGD. One seed takes both libraries through the rows in the same order."""

    model: str = "SGDClassifier"

    def create(self, library):
        model = getattr(library, self.model)(max_iter=5, tol=None, random_state=0, **self.settings)
        return model.set_params(n_jobs=-1) if self.data.classes > 2 else model

    def ours(self, problem, programs):
        model, theirs = self.create(widestreet), self.create(linear_model)
        seconds = our_fits(model, problem, programs)
        theirs.fit(problem.x, problem.y, sample_weight=problem.weights)
        reached, wanted = (sgd.objective(it, problem.x, problem.y) for it in (model, theirs))
        is_sound = reached <= wanted * (1 + SGD_EXCESS)
        return Ours(
            seconds, [] if is_sound else [f"the objective is {reached / wanted:.2f} theirs"]
        )

    def peer_names(self):
        return [SKLEARN]

    def peer(self, name, problem, programs, limit):
        fit = partial(self.create(linear_model).fit, sample_weight=problem.weights)
        return Peer(name, best_time(partial(fit, problem.x, problem.y), limit)[0])


@dataclass(frozen=True)
class Apply(Trial):
    """Prediction, against scikit-learn's with the same weights."""

    model: str = "LinearSVC"

    @property
    def job(self):
        return f"predict, {self.data.test_rows:,} row{'s' * (self.data.test_rows > 1)}"

    def fit_both(self, problem):
        ours = getattr(widestreet, self.model)(**self.settings).fit(problem.x, problem.y)
        theirs = getattr(svm, self.model)()
        vars(theirs).update({name: it for name, it in vars(ours).items() if name.endswith("_")})
        return ours, theirs

    def ours(self, problem, programs):
        model, theirs = self.fit_both(problem)
        python, found = best_time(partial(model.predict, problem.x_test))
        seconds = {PYTHON: python, RUST: rust.best_time("predict", model, problem, programs)}
        is_same = np.allclose(found, theirs.predict(problem.x_test))
        return Ours(seconds, [] if is_same else ["scikit-learn predicts otherwise"])

    def peer_names(self):
        return [SKLEARN]

    def peer(self, name, problem, programs, limit):
        predict = partial(self.fit_both(problem)[1].predict, problem.x_test)
        return Peer(name, best_time(predict, limit)[0])


@dataclass(frozen=True)
class Approximate(Trial):
    """Landmarks, against scikit-learn's `Nystroem` and its linear SVM with the squared loss."""

    model: str = "NystroemSVC"

    def theirs(self, problem):
        count = self.settings["n_components"]
        linear = svm.LinearSVC(dual=False)
        if problem.is_regression:
            linear = svm.LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False)
        features = Nystroem(gamma=problem.gamma, n_components=count, random_state=0)
        return make_pipeline(features, linear)

    def ours(self, problem, programs):
        model = getattr(widestreet, self.model)(**self.settings)
        seconds = our_fits(model, problem, programs)
        theirs = self.theirs(problem).fit(problem.x, problem.y)
        lost = theirs.score(problem.x, problem.y) - model.score(problem.x, problem.y)
        return Ours(seconds, [] if lost <= SCORE_LOSS else [f"the score is {lost:.3f} lower"])

    def peer_names(self):
        return [SKLEARN]

    def peer(self, name, problem, programs, limit):
        fit = partial(self.theirs(problem).fit, problem.x, problem.y)
        return Peer(name, best_time(fit, limit)[0])
