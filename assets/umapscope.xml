<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-umapscope">
    <comment>umapscope project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="umapscope"/>
    <glob pattern="*.umapscope"/>
  </mime-type>
</mime-info>
