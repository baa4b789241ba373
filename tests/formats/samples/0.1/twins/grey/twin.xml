<mujoco model="pole">
  <compiler angle="radian" meshdir="twin-assets" texturedir="twin-assets"/>

  <option timestep="0.005"/>

  <asset>
    <mesh name="tip" file="41da0c8a-tip.obj"/>
  </asset>

  <worldbody>
    <body name="pole" simple="false">
      <inertial pos="-2.7509131202562534e-05 1.7081739471171537e-09 -0.2499582176183109" quat="0.70710677868032 4.179282212587297e-05 0.7071067812224807 -4.179574172446292e-05" mass="0.5" diaginertia="9.998175652079707e-05 0.009345416042904153 0.009345434289570676"/>
      <joint name="hinge" solreffriction="0.01" solimpfriction="0.999 0.999" armature="0.0006609572662969347" damping="0.029978992286195546" frictionloss="0.05006131727862118" axis="0 1 0"/>
      <geom pos="0 0 -0.5" type="mesh" mesh="tip"/>
      <site name="head" pos="0 0 -0.5"/>
    </body>
  </worldbody>

  <actuator>
    <general name="hinge" joint="hinge" nsample="4" interp="linear" delay="0.014409842946080609" dyntype="filterexact" dynprm="0.002223610522804229" actearly="true" actdim="1"/>
  </actuator>

  <sensor>
    <jointpos joint="hinge" name="hinge.position"/>
    <jointvel joint="hinge" name="hinge.velocity"/>
  </sensor>
</mujoco>
