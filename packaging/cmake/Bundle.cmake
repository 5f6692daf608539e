# CPack runs this between installing and packing.
if(CPACK_GENERATOR STREQUAL "TGZ")
    execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../linux/bundle ${CPACK_TEMPORARY_INSTALL_DIRECTORY} ${CPACK_QT_PLUGINS}
                    COMMAND_ERROR_IS_FATAL ANY)
endif()
