<mujoco model="pole">
  <compiler angle="radian" meshdir="twin-assets" texturedir="twin-assets"/>

  <option timestep="0.005"/>

  <asset>
    <mesh name="tip" file="41da0c8a-tip.obj"/>
  </asset>

  <worldbody>
    <body name="pole" simple="false">
      <inertial pos="-2.7838229848358276e-05 -2.0813946503894286e-09 -0.24995747545458316" quat="-0.7071067791464789 -3.720183668247381e-05 0.7071067812694464 -3.720052598090616e-05" mass="0.5" diaginertia="9.998174289647738e-05 0.009345512926537868 0.009345531178072072"/>
      <joint name="hinge" solreffriction="0.01" solimpfriction="0.999 0.999" armature="0.000660964335839532" damping="0.029978621372932217" frictionloss="0.05006450232217151" axis="0 1 0"/>
      <geom pos="0 0 -0.5" type="mesh" mesh="tip"/>
      <site name="head" pos="0 0 -0.5"/>
    </body>
  </worldbody>

  <actuator>
    <general name="hinge" joint="hinge" nsample="4" interp="linear" delay="0.014435117535220232" dyntype="filterexact" dynprm="0.0021856605391277545" actearly="true" actdim="1"/>
  </actuator>

  <sensor>
    <jointpos joint="hinge" name="hinge.position"/>
    <jointvel joint="hinge" name="hinge.velocity"/>
  </sensor>
</mujoco>
