"""The explorers. Each builds with no arguments, and has `.controls` and `.figure()`."""

from widgets.attention import AttentionExplorer
from widgets.beam import BeamExplorer
from widgets.bert_input import InputExplorer
from widgets.classification import ClassifierExplorer
from widgets.corruption import CorruptionExplorer
from widgets.decoding import DecodingExplorer
from widgets.depth import DepthExplorer
from widgets.dot_product import DotProductExplorer
from widgets.explorer import Explorer, Hint, View
from widgets.fill_mask import FillMaskExplorer
from widgets.loss_curve import LossCurve
from widgets.masking import MaskExplorer
from widgets.metrics import MetricExplorer
from widgets.mistakes import show_mistakes
from widgets.next_sentence import NextSentenceExplorer
from widgets.normalisation import NormExplorer
from widgets.positions import PositionExplorer
from widgets.reading import ReaderExplorer
from widgets.sampling import SamplingExplorer
from widgets.scaling import ScalingExplorer
from widgets.showing import show
from widgets.streaming import stream, write
from widgets.tagging import TaggerExplorer
from widgets.translation import TranslationExplorer

__all__ = [
    "AttentionExplorer",
    "BeamExplorer",
    "ClassifierExplorer",
    "CorruptionExplorer",
    "DecodingExplorer",
    "DepthExplorer",
    "DotProductExplorer",
    "Explorer",
    "FillMaskExplorer",
    "Hint",
    "InputExplorer",
    "LossCurve",
    "MaskExplorer",
    "MetricExplorer",
    "NextSentenceExplorer",
    "NormExplorer",
    "PositionExplorer",
    "ReaderExplorer",
    "SamplingExplorer",
    "ScalingExplorer",
    "TaggerExplorer",
    "TranslationExplorer",
    "View",
    "show",
    "show_mistakes",
    "stream",
    "write",
]
