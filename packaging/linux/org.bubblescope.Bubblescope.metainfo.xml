<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.bubblescope.Bubblescope</id>
  <name>Bubblescope</name>
  <summary>See where a distributed training step loses its time and memory</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Bubblescope reads the model and parallel configs of a training job, simulates one step, and draws the timeline,
      the bubbles and the memory of each pipeline rank. It balances stages, synthesises schedules and searches layouts.
    </p>
  </description>
  <launchable type="desktop-id">bubblescope.desktop</launchable>
  <provides>
    <binary>bubblescope</binary>
    <mediatype>application/x-bubblescope</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="2.0.0" date="2027-01-01"/>
    <release version="1.1.0" date="2026-12-25"/>
  </releases>
</component>
