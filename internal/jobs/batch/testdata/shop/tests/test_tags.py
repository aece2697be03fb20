import unittest

from shop import tags


class Tags(unittest.TestCase):
    def test_label(self) -> None:
        self.assertEqual(tags.label(["new", "sale", "new"]), "new, sale")
