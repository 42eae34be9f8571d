"""The English benchmarks of MTEB's leaderboard, as suites. Its files do not hold them: they are in its code."""

from collections.abc import Collection, Iterator
from statistics import fmean
from typing import Any

from converter.authoring import Json, is_number

# A name that ends in `.en` is the English subset of a task in several languages.
_BOTH = {
    "classification": "AmazonCounterfactualClassification.en Banking77Classification ImdbClassification "
    "MassiveIntentClassification.en MassiveScenarioClassification.en MTOPDomainClassification.en "
    "ToxicConversationsClassification TweetSentimentExtractionClassification",
    "pair-classification": "SprintDuplicateQuestions TwitterSemEval2015 TwitterURLCorpus",
    "reranking": "AskUbuntuDupQuestions MindSmallReranking",
    "retrieval": "ArguAna FiQA2018 SCIDOCS TRECCOVID",
    "sts": "BIOSSES SICK-R STS12 STS13 STS14 STS15 STS17.en STSBenchmark",
}
_OWN = {
    "mteb-eng-v1": {
        "classification": "AmazonPolarityClassification AmazonReviewsClassification.en EmotionClassification "
        "MTOPIntentClassification.en",
        "clustering": "ArxivClusteringP2P ArxivClusteringS2S BiorxivClusteringP2P BiorxivClusteringS2S "
        "MedrxivClusteringP2P MedrxivClusteringS2S RedditClustering RedditClusteringP2P StackExchangeClustering "
        "StackExchangeClusteringP2P TwentyNewsgroupsClustering",
        "reranking": "SciDocsRR StackOverflowDupQuestions",
        "retrieval": "ClimateFEVER CQADupstackRetrieval DBPedia FEVER HotpotQA MSMARCO NFCorpus NQ QuoraRetrieval "
        "SciFact Touche2020",
        "sts": "STS16 STS22.en",
        "summarization": "SummEval",
    },
    "mteb-eng-v2": {
        "clustering": "ArXivHierarchicalClusteringP2P ArXivHierarchicalClusteringS2S BiorxivClusteringP2P.v2 "
        "MedrxivClusteringP2P.v2 MedrxivClusteringS2S.v2 StackExchangeClustering.v2 StackExchangeClusteringP2P.v2 "
        "TwentyNewsgroupsClustering.v2",
        "retrieval": "ClimateFEVERHardNegatives CQADupstackGamingRetrieval CQADupstackUnixRetrieval FEVERHardNegatives "
        "HotpotQAHardNegatives Touche2020Retrieval.v3",
        "sts": "STS22.v2.en",
        "summarization": "SummEvalSummarization.v2",
    },
}
_TASKS = {
    name: {kind: sorted(f"{_BOTH.get(kind, '')} {own.get(kind, '')}".split()) for kind in _BOTH | own}
    for name, own in _OWN.items()
}
_MEMBERS = {task for kinds in _TASKS.values() for tasks in kinds.values() for task in tasks}
_FORUMS = "Android English Gaming Gis Mathematica Physics Programmers Stats Tex Unix Webmasters Wordpress"


def english_members(task: str, subsets: dict[tuple[str, str], Any]) -> dict[str, float]:
    english = [value for (_, subset), value in subsets.items() if subset in ("en", "en-en") and is_number(value)]
    return {f"{task}.en": fmean(english)} if english and f"{task}.en" in _MEMBERS else {}


def with_combined_tasks(scores: dict[str, float]) -> dict[str, float]:
    """CQADupstack counts as one task, whose file only later versions write."""
    forums = [f"CQADupstack{forum}Retrieval" for forum in _FORUMS.split()]
    if not scores.keys() >= set(forums):
        return scores
    return {"CQADupstackRetrieval": fmean(scores[forum] for forum in forums)} | scores


def suites_of(ran: Collection[str]) -> Iterator[Json]:
    """Those whose tasks all ran: each benchmark, and each type of task in it."""
    for name, kinds in _TASKS.items():
        whole = sorted(task for tasks in kinds.values() for task in tasks)
        for suite, tasks in {name: whole, **{f"{name}-{kind}": tasks for kind, tasks in kinds.items()}}.items():
            if len(tasks) > 1 and all(task in ran for task in tasks):
                yield {"name": suite, "benchmarks": tasks, "weight": "equal"}
