"""Bullet as a second engine behind `Worlds`."""

from realgap.worlds.bullet.batch import BulletBatch
from realgap.worlds.bullet.carrying import not_carried
from realgap.worlds.bullet.client import require_extra

__all__ = ["BulletBatch", "not_carried", "require_extra"]
