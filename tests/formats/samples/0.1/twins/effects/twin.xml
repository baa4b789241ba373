<mujoco model="pole">
  <compiler angle="radian" meshdir="twin-assets" texturedir="twin-assets"/>

  <option timestep="0.005" integrator="discrete"/>

  <asset>
    <mesh name="tip" file="41da0c8a-tip.obj"/>
  </asset>

  <worldbody>
    <body name="pole" simple="false">
      <inertial pos="0 0 -0.25" mass="0.5" diaginertia="0.01 0.01 0.0001"/>
      <joint name="hinge" solreffriction="0.01" solimpfriction="0.999 0.999" axis="0 1 0"/>
      <joint name="hinge.play" solreflimit="0.01" solimplimit="0.9999 0.9999" range="-1e-09 1e-09" armature="0.00020625000000000003" axis="0 1 0" limited="true"/>
      <joint name="hinge.twist" stiffness="4124999.9999999995" armature="0.00020625000000000003" damping="82.5" axis="0 1 0" limited="false"/>
      <geom pos="0 0 -0.5" type="mesh" mesh="tip"/>
      <site name="head" pos="0 0 -0.5"/>
    </body>
    <body name="hinge.oil">
      <inertial pos="0 0 0" mass="0.001" diaginertia="1e-06 1e-06 1e-06"/>
      <joint name="hinge.oil" type="slide" armature="500000.00000000006" axis="1 0 0" limited="false"/>
    </body>
  </worldbody>

  <tendon>
    <fixed name="hinge.oil" solreffriction="0 -1000" solimpfriction="0.9999 0.9999" frictionloss="300000">
      <joint joint="hinge" coef="1"/>
      <joint joint="hinge.oil" coef="-1"/>
    </fixed>
  </tendon>

  <actuator>
    <general name="hinge" joint="hinge.oil" ctrlrange="-1 1" ctrllimited="true" forcelimited="false" forcerange="-1000000000 1000000000" biastype="affine" gainprm="150000000" biasprm="0 0 -500000000"/>
    <general name="head.tyre_x" site="head"/>
    <general name="head.tyre_y" site="head" gear="0 1"/>
    <general name="hinge.oil" tendon="hinge.oil" forcelimited="false" biastype="affine" gainprm="0"/>
  </actuator>

  <sensor>
    <jointpos joint="hinge" name="hinge.position" nsample="41" interp="linear" delay="0.2"/>
    <jointvel joint="hinge" name="hinge.velocity"/>
  </sensor>
</mujoco>
