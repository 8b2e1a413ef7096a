"""The network in use, and its trees in plain words."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.vectors import Vectors
from mailrank.model.context import Variable
from mailrank.model.network import RELEVANCE, build_network, evidence_name
from mailrank.model.ranker import Branch, Ranker
from mailrank.model.variables import ALL_VARIABLES, cases_of
from mailrank.scoring.scores import ranker_in_use
from mailrank.views.insights.records import Leaf, Node, Split, Structure, Tree
from mailrank.views.insights.spelling import is_readable, spell
from mailrank.views.questions.conditions import LEAST_MESSAGES, read_scored, standing_conditions
from mailrank_learners.classifier.model import Floats
from mailrank_storage import Transaction

MOST_TERM_SPLITS = 30
NO_DIFFERENCE = 0.05  # in log-odds: this moves a probability by about one point at most
CLEAR_DIFFERENCE = 0.4  # and this multiplies the odds by one and a half


def describe_network(transaction: Transaction, context: NDArray[np.uint8], vectors: Vectors) -> Structure | None:
    """The trees are summed up over these messages."""
    row, ranker = transaction.networks.in_use(), ranker_in_use(transaction)
    if row is None or ranker is None or not len(context):
        return None
    branches = [each for each in ranker.branches() if abs(each.weights[1] - each.weights[0]) >= NO_DIFFERENCE]
    split_terms = [branch.term for branch in branches if branch.term is not None][:MOST_TERM_SPLITS]
    words = spell(transaction, {*split_terms, *(term for term in ranker.context_terms() if term is not None)})
    tested = [words.get(term, "…") if term is not None else "" for term in ranker.context_terms()]
    splits = []
    for branch in branches:
        failing, passing = (side.replace("{}", tested[branch.test]) for side in branch.contexts)
        if branch.term is None or branch.term in words:
            subject = branch.subject if branch.term is None else branch.subject.replace("{}", words[branch.term])
            said = sentence(branch._replace(contexts=(failing, passing)), subject)
            is_wide = abs(branch.weights[1] - branch.weights[0]) >= CLEAR_DIFFERENCE
            is_clear = is_wide and (branch.term is None or is_readable(words[branch.term]))
            splits.append(Split(subject, branch.term is not None, branch.test, said, branch.is_own, is_clear))
    splits.sort(key=lambda split: not split.is_own)
    cases = cases_of(context, vectors, ranker.names, ranker.terms)
    columns = ALL_VARIABLES, cases.states.T, ranker.model.state_parts(cases).T
    trees = sorted(map(_tree, *columns), key=lambda tree: -tree.strength)
    contexts = [side.replace("{}", word) for (_, side), word in zip(ranker.contexts(), tested, strict=True)]
    return Structure(row.id, row.summary, _nodes(transaction, ranker), contexts, trees, splits, len(ranker.terms))


def _nodes(transaction: Transaction, ranker: Ranker) -> list[Node]:
    scored = read_scored(transaction)
    if scored is None or len(scored.ids) < LEAST_MESSAGES:
        return []
    mail = standing_conditions(transaction, ranker, scored)
    strengths = {evidence_name(group): float(parts.std()) for group, parts in mail.parts.items()}
    nodes = []
    for cpd in build_network(mail).cpds.values():
        name, parents = str(cpd.variable.name), [str(parent.name) for parent in cpd.parents]
        title = name.replace("_", " ")
        if name in mail.conditions:
            nodes.append(Node(name, title, "condition", parents, 0.0))
        else:
            role: Literal["evidence", "relevance"] = "relevance" if cpd.variable == RELEVANCE else "evidence"
            nodes.append(Node(name, title, role, parents, strengths.get(name, 0.0)))
    return nodes


def sentence(branch: Branch, subject: str) -> str:
    """A term's weight has a sign. A variable's is the range of its states' weights."""
    sides = zip(branch.contexts, branch.weights, strict=True)
    (weak, little), (strong, much) = sorted(sides, key=lambda side: abs(side[1]))
    if branch.term is not None:
        return f"In {weak}, {subject} {_bearing(little)}; in {strong}, it {_bearing(much)}."
    if little < NO_DIFFERENCE <= much:
        return f"In {weak}, “{subject}” makes no difference; in {strong}, it does ({much:.2f})."
    return f"In {strong}, “{subject}” matters more than in {weak} ({much:.2f} against {little:.2f})."


def _bearing(weight: float) -> str:
    if abs(weight) < NO_DIFFERENCE:
        return "makes no difference"
    return f"counts {'for' if weight > 0 else 'against'} a message ({weight:+.2f})"


def _tree(variable: Variable, states: NDArray[np.uint8], parts: Floats) -> Tree:
    """From what the variable adds to each message, in that message's contexts. States worded alike make one leaf."""
    worded = [phrase.format(due="", answered="a message of yours") for phrase in variable.phrases]
    phrases, leaf_of_state = np.unique(worded, return_inverse=True)
    leaf_of, parts = leaf_of_state[states], parts - parts.mean()
    leaves = [Leaf(str(phrases[leaf]), float(parts[leaf_of == leaf].mean())) for leaf in np.unique(leaf_of)]
    telling = sorted((leaf for leaf in leaves if abs(leaf.weight) >= NO_DIFFERENCE), key=lambda leaf: -leaf.weight)
    return Tree(variable.name, float(parts.std()), telling)
