"""The observer, ALCOVE, GCM, SUSTAIN and ATRIUM in plain NumPy. A label of -1 is no feedback."""

import numpy as np


def softmax(scores):
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def humble_targets(output, label, absent=-1):
    return np.where(
        np.arange(len(output)) == label, np.maximum(output, 1), np.minimum(output, absent)
    )


def observer(x, labels, sizes, parents, n_labels, retention=1, encoding=1, printed=False):
    beliefs = []
    for t, item in enumerate(x):
        weight = encoding * retention ** np.arange(t)[::-1]
        belief = np.ones(n_labels)
        for k in range(n_labels if set(labels[:t]) >= set(range(n_labels)) else 0):
            in_category = labels[:t] == k
            for i, size in enumerate(sizes):
                given = in_category & (x[:t, parents.get(i, [])] == item[parents.get(i, [])]).all(
                    axis=1
                )
                belief[k] *= (weight[given & (x[:t, i] == item[i])].sum() + 1) / (
                    weight[in_category if printed else given].sum() + size
                )
        beliefs.append(belief / belief.sum())
    return np.array(beliefs)


def alcove(x, labels, n_labels, c, phi, lambda_w, lambda_a):
    nodes = np.unique(x[labels >= 0], axis=0)
    attention = np.full(x.shape[1], 1 / x.shape[1])
    weights = np.zeros((n_labels, len(nodes)))
    beliefs = []
    for item, label in zip(x, labels, strict=True):
        gaps = np.minimum(np.abs(nodes - item), 1)
        hidden = np.exp(-c * gaps @ attention)
        output = weights @ hidden
        beliefs.append(softmax(phi * output))
        if label >= 0:
            error = humble_targets(output, label) - output
            attention = np.maximum(attention - lambda_a * c * (error @ weights * hidden) @ gaps, 0)
            weights = weights + lambda_w * np.outer(error, hidden)
    return np.array(beliefs)


def gcm(x, labels, n_labels, c, gamma, weights):
    beliefs = []
    for t, item in enumerate(x):
        similarity = np.exp(-c * np.minimum(np.abs(x[:t] - item), 1) @ weights / np.sum(weights))
        evidence = np.array([similarity[labels[:t] == k].sum() for k in range(n_labels)]) ** gamma
        beliefs.append(
            evidence / evidence.sum() if evidence.all() else np.full(n_labels, 1 / n_labels)
        )
    return np.array(beliefs)


def sustain(x, labels, sizes, n_labels, r, beta, d, eta, recompute=False):
    starts = np.cumsum([0, *sizes[:-1]])
    tuning, beliefs = np.ones(len(sizes)), []
    positions, weights, recruiters = np.empty((0, sum(sizes))), np.empty((0, n_labels)), []

    def compete(stimulus):
        mu = np.add.reduceat(np.abs(positions - stimulus), starts, axis=1) / 2
        activation = np.exp(-tuning * mu) @ tuning**r / np.sum(tuning**r)
        winner = np.argmax(activation >= activation.max() * (1 - 1e-13))
        return winner, activation[winner] ** (beta + 1) / np.sum(activation**beta), mu

    for item, label in zip(x.astype(int), labels, strict=True):
        stimulus, first = np.zeros(sum(sizes)), not recruiters
        stimulus[starts + item] = 1
        if first:
            positions, weights, recruiters = stimulus[None].copy(), np.zeros((1, n_labels)), [label]
        learner, out, mu = compete(stimulus)
        output = weights[learner] * out
        beliefs.append(softmax(d * output))
        if label < 0:
            continue
        if not first and np.delete(output, label).max() >= output[label]:
            twins = np.flatnonzero(
                (positions == stimulus).all(axis=1) & (np.array(recruiters) == label)
            )
            if len(twins):
                learner, out = twins[0], out * (twins[0] == learner)
            else:
                positions = np.vstack([positions, stimulus])
                weights = np.vstack([weights, np.zeros(n_labels)])
                recruiters.append(label)
                learner, out, mu = compete(stimulus)
                output = weights[learner] * out if recompute else output
        weights[learner] += eta * (humble_targets(output, label, absent=0) - output) * out
        positions[learner] += eta * (stimulus - positions[learner])
        tuning = tuning + eta * np.exp(-tuning * mu[learner]) * (1 - tuning * mu[learner])
    return np.array(beliefs)


def atrium_trial(item, nodes, rules, label, k, attention, weights, rule_weights, gate_weights):
    """The choice probabilities, and the objective that learning should climb."""
    hidden = np.exp(-k.c * np.abs(nodes - item) @ attention)
    outputs = [
        weights @ hidden,
        *(w @ [rule, 1 - rule] for w, rule in zip(rule_weights, rules, strict=True)),
    ]
    scores = np.append(gate_weights @ hidden, np.zeros(len(outputs) - len(gate_weights)))
    gate = softmax(k.gamma_g * (scores + k.beta_g * (np.arange(len(outputs)) == 0)))
    costs = [k.cost_e] + [k.cost_r] * len(rules)
    accuracy = [
        np.exp(-0.5 * cost * np.sum((humble_targets(o, label) - o) ** 2))
        for cost, o in zip(costs, outputs, strict=True)
    ]
    return gate @ [softmax(k.phi * o) for o in outputs], np.log(gate @ accuracy)
