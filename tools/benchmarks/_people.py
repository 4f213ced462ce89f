from mmcrmot.io.formats.person_crops import People as People
from mmcrmot.io.formats.person_crops import read_people as read_people
