"""The settings that decide what is in a list."""

import math
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Section(BaseModel):
    """A table of the settings file. A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class RelationWeights(Section):
    mutual: float = Field(default=0.25, ge=0, le=1)
    following: float = Field(default=0.25, ge=0, le=1)
    follower: float = Field(default=0.25, ge=0, le=1)
    indirect: float = Field(default=0.25, ge=0, le=1)

    @model_validator(mode="after")
    def _sum_to_one(self) -> Self:
        total = self.mutual + self.following + self.follower + self.indirect
        if not math.isclose(total, 1, abs_tol=1e-6):
            raise ValueError(f"the four weights must sum to 1, not {total:g}")
        return self


class ModelSettings(Section):
    ranker: Literal["rscore"] = "rscore"
    neighbors: int = Field(default=15, ge=1, le=1000)
    top: int = Field(default=25, ge=1, le=1000)
    alpha: float = Field(default=0.8, ge=0, le=1)
    beta: float = Field(default=1.0, gt=0, le=1e12)
    tau: float = Field(default=1.0, gt=0, le=1e12)
    hub_degree: int = Field(default=1000, ge=0, le=2**31)
    fill: bool = True
    sweep_rate: int = Field(default=2000, ge=1)
    relation: RelationWeights = RelationWeights()
