"""The operator's page: how much is asked, how it goes, and what the documents lack."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from adapters.overview import Overview, Overviews
from adapters.web.auth import ApiAuth
from adapters.web.pages import Pages
from adapters.web.plots import Plot
from agent.report.wording import price

PERIODS = {7: "7 days", 30: "30 days", 90: "90 days", 364: "52 weeks"}
MOST_DAYS_IN_A_PLOT = 90  # a longer period goes by weeks


def operator_router(overviews: Overviews, auth: ApiAuth, pages: Pages) -> APIRouter:
    router = APIRouter(dependencies=[Depends(auth.admit)], include_in_schema=False)

    @router.get("/operator")
    async def operator(request: Request, days: int = 30) -> Response:
        if days not in PERIODS:
            raise HTTPException(422, f"There is no such period: `days` is one of {list(PERIODS)}.")
        overview = await overviews.overview(days, 1 if days <= MOST_DAYS_IN_A_PLOT else 7)
        return await pages.render(
            request,
            "operator.html",
            overview=overview,
            plots=_plots(overview),
            days=days,
            periods=PERIODS,
            duration=_duration,
            whole=_whole,
            dollars=_dollars,
        )

    return router


def _plots(overview: Overview) -> list[Plot]:
    steps, total = overview.steps, overview.total
    each = "a day" if overview.step == 1 else "a week"
    questions = {name: [step.questions.get(name, 0) for step in steps] for name in total.questions}
    failures = {name: [step.failures.get(name, 0) for step in steps] for name in total.failures}
    times = {
        "Median": [step.median_seconds for step in steps],
        "95th percentile": [step.slow_seconds for step in steps],
    }
    ratings = {"Thumbs up": [step.good for step in steps], "Thumbs down": [step.bad for step in steps]}
    return [
        Plot("questions", f"Questions {each}", questions, _whole),
        Plot("times", "Time to answer", times, _duration, is_stacked=False),
        Plot("cost", f"Cost {each}", {"Cost": [step.usd for step in steps]}, _dollars, least_top=0.02),
        Plot("ratings", f"Ratings {each}", ratings, _whole),
        Plot("failures", f"Failures {each}", failures, _whole),
    ]


def _whole(number: float) -> str:
    return f"{number:,.0f}"


def _duration(seconds: float) -> str:
    return f"{round(seconds, 1):g} s" if seconds < 10 else f"{seconds:,.0f} s"


def _dollars(usd: float) -> str:
    return price(usd) if usd < 100 else f"${usd:,.0f}"
