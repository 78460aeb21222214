from experiment.rig.system import use_real_pixels

use_real_pixels()  # before any module here can load Qt or pyglet
