include(GNUInstallDirs)

set(desktop ${PROJECT_SOURCE_DIR}/packaging/linux)
set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS bubblescope)
install(FILES ${desktop}/bubblescope.desktop DESTINATION ${data}/applications)
install(FILES ${desktop}/bubblescope.xml DESTINATION ${data}/mime/packages)
install(FILES ${desktop}/org.bubblescope.Bubblescope.metainfo.xml DESTINATION ${data}/metainfo)

# Debian wants these packed, and without the time stamp that CMake's own gzip writes.
function(bubblescope_install_packed source name destination)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    execute_process(COMMAND gzip -9nc ${source} OUTPUT_FILE ${PROJECT_BINARY_DIR}/${name} COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${destination})
endfunction()
bubblescope_install_packed(${desktop}/bubblescope.1 bubblescope.1.gz ${CMAKE_INSTALL_MANDIR}/man1)
bubblescope_install_packed(${PROJECT_SOURCE_DIR}/CHANGELOG.md changelog.gz ${data}/doc/bubblescope)

install(FILES ${desktop}/completion.bash DESTINATION ${data}/bash-completion/completions RENAME bubblescope)
install(FILES resources/icons/bubblescope.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
install(DIRECTORY resources/examples DESTINATION ${data}/bubblescope USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION ${data}/doc/bubblescope)
install(FILES README.md CHANGELOG.md LICENSE ${desktop}/copyright DESTINATION ${data}/doc/bubblescope)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME bubblescope)
set(CPACK_PACKAGE_CONTACT "The Bubblescope maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Reads model and parallel configs, simulates one training step, and draws each
pipeline rank's timeline, bubbles and memory.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Qt loads these at run time, so no link line names them. Without a font, text silently becomes boxes.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-inter, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-noto-cjk, qt6-wayland")
set(CPACK_QT_PLUGINS ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)
include(CPack)
